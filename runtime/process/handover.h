/* The agent takes the place of a few of the host's callbacks, and hooks on their setters and
 * getters hide that. A thread that used one just as the place changes hands would lose its
 * callback, or find ours. So those hooks and a handover wait for each other, for a limited time. */
#ifndef RUNTIME_PROCESS_HANDOVER_H
#define RUNTIME_PROCESS_HANDOVER_H

#include <sys/types.h>

struct handover {
    _Atomic pid_t under_way_in; /* so that a child which is forked meanwhile does not wait */
    _Atomic int hooks_running;
};

/* For a process that was attached to, at a moment that it did not choose: puts the hooks in force,
 * and waits for running threads to finish the calls that went past them. These three need the
 * agent's lock. */
void handover_prepare(void);
void handover_begin(struct handover *handover);
void handover_end(struct handover *handover);

/* Around the work of a hook. Signal-safe, and errno is kept. */
void handover_hold_off(struct handover *handover);
void handover_allow(struct handover *handover);

#endif
