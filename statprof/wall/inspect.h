/* What the kernel tells of another thread. That thread may wake, end and lose its stack at any
 * moment, so its memory is read only through the kernel. */
#ifndef STATPROF_WALL_INSPECT_H
#define STATPROF_WALL_INSPECT_H

#include "runtime/handler/thread.h"
#include "runtime/process/tasks.h"

/* As task_activity, and warns when that cannot tell. */
enum activity inspect_activity(pid_t tid, struct registers *registers);
/* Copies memory that may be unmapped at any moment, and returns how much of it was there. */
size_t inspect_memory(void *to, uintptr_t from, size_t size);
/* Copies the stack at `sp`. The copy lasts until the next one. */
bool inspect_stack(const struct thread *thread, uintptr_t sp, struct stack_bounds *copy);

#endif
