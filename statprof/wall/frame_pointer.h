/* The kernel does not tell a blocked thread's bp, so this finds it if unwinding will need it. */
#ifndef STATPROF_WALL_FRAME_POINTER_H
#define STATPROF_WALL_FRAME_POINTER_H

#include "runtime/handler/thread.h"

/* Returns SAMPLE_RECOVERED when the result is only a guess, and otherwise 0. */
uint32_t frame_pointer_recover(struct registers *registers, struct stack_bounds *copy);

#endif
