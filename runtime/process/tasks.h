/* The process's threads as /proc lists them. Nothing here allocates, since it also runs inside the
 * collector. */
#ifndef RUNTIME_PROCESS_TASKS_H
#define RUNTIME_PROCESS_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "arch/arch.h"

enum {
    TASK_NAME_SIZE = 16,
    MAX_TASKS = 1 << 16, /* that are visited */
};

enum activity {
    ACTIVITY_RUNNING, /* or ready to run */
    ACTIVITY_BLOCKED,
    ACTIVITY_ENDED,
    ACTIVITY_UNKNOWN,
};

/* 0 when it is not known. Far cheaper than a visit. */
size_t tasks_count(void);
/* False when no list could be made apart from the host's descriptors. Those are used instead if
 * the process `is_exiting`. */
bool tasks_visit(void (*visit)(pid_t tid, const char name[TASK_NAME_SIZE]), bool is_exiting);

/* The rest opens descriptors, so it is for a thread with a table of its own. */

/* Reads /proc/self/task/TID/FILE as text. False when it cannot be read. */
bool task_read_file(pid_t tid, const char *file, char *text, size_t size);
/* Pads the name with zeros, or leaves it alone when it cannot be read. */
bool task_read_name(pid_t tid, char name[TASK_NAME_SIZE]);
/* For a blocked thread, also fills in pc and sp. */
enum activity task_activity(pid_t tid, struct registers *registers);

#endif
