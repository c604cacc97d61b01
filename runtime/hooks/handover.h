/* The agent takes the place of a few of the host's callbacks, and hooks on their setters and
 * getters hide that. A thread that used one just as the place changes hands would lose its
 * callback, or find ours. So those hooks and a handover wait for each other, though never for ever.
 */
#ifndef RUNTIME_HOOKS_HANDOVER_H
#define RUNTIME_HOOKS_HANDOVER_H

#include <stdbool.h>

/* For a process that was attached to, at a moment that it did not choose: puts the hooks in force,
 * and waits for the calls that went past them. These three need the agent's lock. */
void handover_prepare(void);
void handover_begin(void);
void handover_end(void);

/* For a hook, up to the end of its block. Signal-safe. */
#define HOLD_OFF_HANDOVER()                                                                        \
    bool holds_off __attribute__((cleanup(handover_allow), unused)) = handover_hold_off()
bool handover_hold_off(void);
void handover_allow(const bool *unused);

#endif
