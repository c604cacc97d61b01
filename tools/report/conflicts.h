/* Options that make no sense together are refused, so that none is silently without effect. */
#ifndef TOOLS_REPORT_CONFLICTS_H
#define TOOLS_REPORT_CONFLICTS_H

#include "tools/report/options.h"

/* For a command whose view and exporter are chosen. */
bool refuse_conflicts(const struct command *command, struct error *error);

#endif
