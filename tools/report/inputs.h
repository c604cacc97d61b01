/* Loads the profiles that a command names, and says why a report on them may come out empty. */
#ifndef TOOLS_REPORT_INPUTS_H
#define TOOLS_REPORT_INPUTS_H

#include "reports/common/report.h"

struct inputs {
    struct profile profile, base;
};

/* Points the report at them, and chooses its measure. Call inputs_free whatever the result. */
bool inputs_load(struct inputs *inputs, struct report *report);
void inputs_free(struct inputs *inputs);

#endif
