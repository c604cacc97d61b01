/* Accounts for each thread's time off the processor. */
#ifndef STATPROF_WALL_ACCOUNTS_H
#define STATPROF_WALL_ACCOUNTS_H

#include "runtime/handler/thread.h"

extern struct thread_slot wall_slot;

uint64_t wall_period_ns(const struct recording *recording);
/* These three need the agent's lock. */
void wall_open_account(struct recording *recording, struct thread *thread);
void wall_close_account(struct recording *recording, struct thread *thread);
void wall_forget_parent(void);

/* On the monitor: looks at every thread once. False when no recording wants wall time any more. */
bool wall_look_at_threads(uint64_t monitor_cpu_ns);

#endif
