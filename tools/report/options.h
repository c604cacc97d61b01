/* rt-report's command line. */
#ifndef TOOLS_REPORT_OPTIONS_H
#define TOOLS_REPORT_OPTIONS_H

#include "analysis/report.h"

bool report_options_parse(struct report_options *options, char **arguments, struct error *error);
void report_options_print_help(FILE *out);

#endif
