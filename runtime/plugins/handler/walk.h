/* Asks the plugins for their frames, and weaves those into a captured stack. */
#ifndef RUNTIME_PLUGINS_HANDLER_WALK_H
#define RUNTIME_PLUGINS_HANDLER_WALK_H

#include "runtime/handler/sample.h"

/* Steps over a frame of code that a language generated. */
bool plugins_step(struct registers *at, struct stack_window *window);
void plugins_decorate(const struct sample *sample, uint32_t max_depth, struct cut *cut,
                      struct stack *stack);
/* The calling thread is about to enter a thunk. */
void plugins_mark_cut(struct thread *thread);
/* While the world is stopped. */
void plugins_before_marking(void);
void plugins_after_marking(void);

#endif
