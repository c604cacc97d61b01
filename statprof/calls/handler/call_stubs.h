/* The counter of calls is hidden from samples with the rest of the agent, but the program reaches
 * it through stubs in its own procedure linkage table. This hides those too. */
#ifndef STATPROF_CALLS_HANDLER_CALL_STUBS_H
#define STATPROF_CALLS_HANDLER_CALL_STUBS_H

#include "runtime/handler/sample.h"

void call_stubs_decorate(const struct sample *sample, uint32_t max_depth, struct cut *cut,
                         struct stack *stack);

#endif
