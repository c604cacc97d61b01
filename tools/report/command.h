/* What rt-report was asked to do. */
#ifndef TOOLS_REPORT_COMMAND_H
#define TOOLS_REPORT_COMMAND_H

#include "analysis/queries/regression.h"
#include "reports/common/report.h"

struct command {
    struct report_options options;
    growth_rules rules; /* of --fail-if */
};

#endif
