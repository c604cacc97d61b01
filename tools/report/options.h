/* rt-report's command line. */
#ifndef TOOLS_REPORT_OPTIONS_H
#define TOOLS_REPORT_OPTIONS_H

#include "analysis/queries/regression.h"
#include "reports/common/report.h"

struct command {
    struct report_options options;
    growth_rules rules; /* of --fail-if */
};

bool command_parse(struct command *command, char **arguments, struct error *error);
void command_print_help(FILE *out);

#endif
