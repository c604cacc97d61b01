/* Reads the frames of the VM's own stack. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_FRAMES_H
#define LANGUAGES_GUILE_HANDLER_FRAMES_H

#include "languages/guile/handler/jit.h"
#include "languages/guile/handler/state.h"

struct guile_stack {
    const struct scm_vm *vm;
    const union scm_vm_stack_element *bottom, *top;
    const union scm_vm_stack_element *end; /* the top, or the cut */
    bool may_be_unmapped;                  /* by its own thread, just now */
};

/* Both add frames to the walk, leave in its `runners` how many returns to C lie before each, and
 * return their total. The second starts near the end if that is far from `at`, and then sets
 * `is_capped`. */
uint32_t guile_read_frames(struct rtprof_walk *walk, const struct guile_stack *stack,
                           struct guile_position at);
uint32_t guile_read_root_end(struct rtprof_walk *walk, const struct guile_stack *stack,
                             struct guile_position at);

#endif
