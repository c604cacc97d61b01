/* Wall time. A signal would end a blocked system call with EINTR, so a monitor thread looks at the
 * other threads from outside. It records only their time off the processor; readers add the CPU
 * samples. */
#ifndef STATPROF_WALL_WALL_H
#define STATPROF_WALL_WALL_H

#include "runtime/handler/sample.h"

/* accounts.c */
uint64_t wall_period_ns(const struct recording *recording);
/* These three need the agent's lock. */
void wall_open_account(struct recording *recording, struct thread *thread);
void wall_close_account(struct recording *recording, struct thread *thread);
void wall_forget_parent(void);

/* The rest runs on the monitor. */

/* Looks at every thread once. False when no recording wants wall time any more. */
bool wall_look_at_threads(uint64_t monitor_cpu_ns);

/* inspect.c */
enum activity {
    ACTIVITY_RUNNING, /* or ready to run */
    ACTIVITY_BLOCKED,
    ACTIVITY_ENDED,
    ACTIVITY_UNKNOWN,
};

/* For a blocked thread, also fills in pc and sp. */
enum activity inspect_activity(pid_t tid, struct registers *registers);
/* Copies memory that may be unmapped at any moment, and returns how much of it was there. */
size_t inspect_memory(void *to, uintptr_t from, size_t size);
/* Copies the stack at `sp`. The copy lasts until the next one. */
bool inspect_stack(const struct thread *thread, uintptr_t sp, struct stack_bounds *copy);

/* frame_pointer.c */
/* The kernel does not tell a blocked thread's bp, so this finds it if unwinding will need it.
 * Returns SAMPLE_RECOVERED when the result is only a guess, and otherwise 0. */
uint32_t frame_pointer_recover(struct registers *registers, struct stack_bounds *copy);

#endif
