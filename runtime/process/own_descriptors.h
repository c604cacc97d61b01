/* A descriptor of ours in the host's table is never safe, however briefly it is there: another
 * thread may dup2 onto its number, which we would then close, or count on getting that number. */
#ifndef RUNTIME_PROCESS_OWN_DESCRIPTORS_H
#define RUNTIME_PROCESS_OWN_DESCRIPTORS_H

#include <stdbool.h>

/* Gives the calling thread an empty table of its own. */
bool own_descriptors_take(void);

/* Calls the function on a bare thread with such a table, and waits. That thread shares the
 * caller's thread-local data, and has every signal blocked. False, with errno set, when it
 * could not be done. */
bool own_descriptors_call(void (*function)(void *), void *argument);

#endif
