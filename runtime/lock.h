/* The agent's one lock. It guards starting and stopping, the hooks and the list of threads. Code
 * under a handler/ folder never takes it. */
#ifndef RUNTIME_LOCK_H
#define RUNTIME_LOCK_H

#include <assert.h>
#include <stdbool.h>

#include "runtime/handler/state.h"

/* Gives up after a while, and at once if the calling thread has it. */
bool agent_lock(void);
bool agent_try_lock(void);
void agent_unlock(void);
bool agent_holds_lock(void);
/* For a forked child, in which the holder no longer exists. */
bool agent_seize_lock(void);
/* For good: nobody gets the lock again, and what is left of the agent makes no system call. */
void agent_retire(void);
bool agent_is_retired(void);

/* The agent may end its host only in a build from `configure --enable-debug`. */
#ifdef RTPROF_DEBUG
#define DEBUG_ASSERT(condition) assert(condition)
#else
#define DEBUG_ASSERT(condition) ((void)0)
#endif

#define ASSERT_AGENT_LOCKED() DEBUG_ASSERT(agent_holds_lock())

#endif
