/* What /proc tells of the threads that a process names in its wishes, which are not to be trusted.
 */
#ifndef RECORDER_CLOCKS_TASKS_H
#define RECORDER_CLOCKS_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The thread's number in its own namespace, or 0 once it has gone. */
pid_t task_own_number(pid_t pid, pid_t tid);
/* Our number for the thread that the process calls `own_tid`, or 0 if it has none such. */
pid_t task_find(pid_t pid, pid_t own_tid);
/* Whether the thread has a file mapped at just this place. */
bool task_has_mapping(pid_t tid, uint64_t start, size_t size);

#endif
