/* A process that is to be visited, as /proc shows it. Nothing here changes it. */
#ifndef TOOLS_ATTACH_TARGET_H
#define TOOLS_ATTACH_TARGET_H

#include <stdio.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

struct target {
    pid_t pid;
    pid_t tid;  /* a thread that is alive, which the first one need not be */
    int memory; /* it reads as empty once the process has ended or become another program */
};

struct last_writer {
    pid_t tid;
    uint64_t seen_ns;
};

struct task {
    pid_t tid;
    char state; /* as `ps` shows it */
    char name[16];
};

typedef ARRAY(struct task) task_list;

/* `id` may be that of any of its threads. This needs no permission. */
bool target_find(struct target *target, pid_t id, struct error *error);
/* Opens its memory, or says why it cannot be traced. */
bool target_open(struct target *target, struct error *error);
void target_close(struct target *target);

/* As when it was opened. */
bool target_is_same_program(const struct target *target);
FILE *target_open_maps(const struct target *target);
bool target_read(const struct target *target, uint64_t address, void *to, size_t size);
/* Also where the process itself may not write. */
bool target_write(const struct target *target, uint64_t address, const void *from, size_t size);

/* Replaces the list with its threads that are alive, the first one first. */
bool target_list_tasks(const struct target *target, task_list *tasks);
bool task_read(pid_t pid, pid_t tid, struct task *task);
/* Not one of rtprof's, nor a marker of the collector. */
bool task_is_programs(const struct task *task);
/* The last number on a line of /proc/TID/status, or -1. */
long task_status_number(pid_t tid, const char *field);
/* Whether a signal is pending that it would handle. */
bool task_has_handler_due(pid_t tid);
/* Whether it has a handler for that signal. */
bool task_catches(pid_t tid, int signal);
/* The timer of the thread's CPU clock in that slot of a recording, or -1. */
long task_clock_timer(pid_t tid, int slot);
/* The system call that the thread sleeps in, or -1. */
long task_system_call(pid_t tid);
/* Whether it may be in a write that is partly done, which a stop would cut short. Only one that
 * waits can be seen, so one that was seen just now counts too. */
bool task_is_amid_write(pid_t tid, struct last_writer *last);
/* Whether it has a signalfd for that signal. */
bool target_reads_signal(const struct target *target, int number);
/* Whether the process's namespace of that kind, such as "net", is ours too. */
bool process_shares_namespace(pid_t pid, const char *kind);

/* Always false. For a thread that the kernel would not let us trace. */
bool target_explain_denial(const struct target *target, pid_t tid, struct error *error);

#endif
