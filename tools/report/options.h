/* rt-report's command line. */
#ifndef TOOLS_REPORT_OPTIONS_H
#define TOOLS_REPORT_OPTIONS_H

#include "tools/report/command.h"

bool command_parse(struct command *command, char **arguments, struct error *error);
void command_print_help(FILE *out);

#endif
