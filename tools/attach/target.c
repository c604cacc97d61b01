#include "tools/attach/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "base/small_file.h"
#include "base/text.h"
#include "protocol/clock_mailbox.h"
#include "protocol/visit.h"

static const uint64_t write_gap_ns = 250 * NS_PER_MS;

static bool read_status(pid_t tid, const char *field, int base, uint64_t *number)
{
    char path[64], *line = NULL;
    snprintf(path, sizeof path, "/proc/%d/status", tid);
    FILE *file = fopen(path, "re");
    bool is_found = false;
    for (size_t size = 0; file && !is_found && getline(&line, &size, file) > 0;)
        is_found = starts_with(line, field) && starts_with(line + strlen(field), ":\t");
    if (is_found)
        *number = strtoull(strrchr(line, '\t'), NULL, base);
    free(line);
    if (file)
        fclose(file);
    return is_found;
}

long task_status_number(pid_t tid, const char *field)
{
    uint64_t number;
    return read_status(tid, field, 10, &number) ? (long)number : -1;
}

long task_clock_timer(pid_t tid, int slot)
{
    char path[32], signal[48], thread[48], line[128];
    snprintf(path, sizeof path, "/proc/%d/timers", tid);
    snprintf(signal, sizeof signal, "signal: %d/%016x\n", CLOCK_SIGNAL, CLOCK_TIMER_TAG + slot);
    snprintf(thread, sizeof thread, "notify: signal/tid.%d\n", tid);
    FILE *file = fopen(path, "re");
    long id = -1, found = -1;
    for (bool is_clock = false; file && found < 0 && fgets(line, sizeof line, file);) {
        id = starts_with(line, "ID: ") ? strtol(line + strlen("ID: "), NULL, 10) : id;
        found = is_clock && strcmp(line, thread) == 0 ? id : -1;
        is_clock = strcmp(line, signal) == 0;
    }
    if (file)
        fclose(file);
    return found;
}

bool task_has_handler_due(pid_t tid)
{
    uint64_t own, shared, blocked, caught;
    return read_status(tid, "SigPnd", 16, &own) && read_status(tid, "ShdPnd", 16, &shared) &&
           read_status(tid, "SigBlk", 16, &blocked) && read_status(tid, "SigCgt", 16, &caught) &&
           (own | shared) & ~blocked & caught;
}

bool task_catches(pid_t tid, int signal)
{
    uint64_t caught;
    return read_status(tid, "SigCgt", 16, &caught) && caught >> (signal - 1) & 1;
}

bool task_read(pid_t pid, pid_t tid, struct task *task)
{
    char path[64], text[128];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, tid);
    /* "tid (name) S ...", where the name may hold anything. */
    const char *start = read_small_file(path, text, sizeof text) ? strchr(text, '(') : NULL;
    const char *end = start ? strrchr(start, ')') : NULL;
    if (!end || strlen(end) < 3)
        return false;
    *task = (struct task){.tid = tid, .state = end[2]};
    snprintf(task->name, sizeof task->name, "%.*s", (int)(end - start - 1), start + 1);
    return task->state != 'Z' && task->state != 'X';
}

bool task_is_programs(const struct task *task)
{
    return strcmp(task->name, HIDDEN_THREAD_NAME) != 0 &&
           !starts_with(task->name, MARKER_THREAD_NAME);
}

bool target_list_tasks(const struct target *target, task_list *tasks)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", target->pid);
    DIR *directory = opendir(path);
    bool ok = directory != NULL;
    tasks->count = 0;
    for (const struct dirent *entry; ok && (entry = readdir(directory));) {
        struct task task;
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        ok = tid <= 0 || !task_read(target->pid, tid, &task) || ARRAY_PUSH(tasks, task);
    }
    if (directory)
        closedir(directory);
    return ok && tasks->count;
}

/* The file has the call's number and then its arguments. */
static long read_system_call(pid_t tid, uint64_t *third_argument)
{
    char text[128], *end;
    snprintf(text, sizeof text, "/proc/%d/syscall", tid);
    if (!read_small_file(text, text, sizeof text))
        return -1;
    long number = strtol(text, &end, 10);
    if (end == text)
        return -1;
    for (int i = 0; i < 3; i++)
        *third_argument = strtoull(end, &end, 16);
    return number;
}

long task_system_call(pid_t tid)
{
    return read_system_call(tid, &(uint64_t){0});
}

bool task_is_amid_write(pid_t tid, struct last_writer *last)
{
    uint64_t size = 0;
    long call = read_system_call(tid, &size);
    if (((call == SYS_write || call == SYS_sendto) && size > PIPE_BUF) || call == SYS_writev ||
        call == SYS_sendmsg)
        *last = (struct last_writer){tid, monotonic_ns()};
    return last->tid == tid && monotonic_ns() - last->seen_ns < write_gap_ns;
}

bool target_reads_signal(const struct target *target, int number)
{
    static const char kind[] = "anon_inode:[signalfd]", field[] = "sigmask:";
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/fd", target->tid);
    DIR *descriptors = opendir(text);
    bool reads = false;
    for (const struct dirent *entry; descriptors && !reads && (entry = readdir(descriptors));) {
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text);
        if (length != (ssize_t)strlen(kind) || !starts_with(text, kind))
            continue;
        snprintf(text, sizeof text, "/proc/%d/fdinfo/%s", target->tid, entry->d_name);
        const char *mask = read_small_file(text, text, sizeof text) ? strstr(text, field) : NULL;
        reads = mask && strtoull(mask + strlen(field), NULL, 16) >> (number - 1) & 1;
    }
    if (descriptors)
        closedir(descriptors);
    return reads;
}

bool process_shares_namespace(pid_t pid, const char *kind)
{
    char path[64];
    struct stat own, other;
    snprintf(path, sizeof path, "/proc/self/ns/%s", kind);
    if (stat(path, &own) != 0)
        return true; /* the kernel has none of that kind */
    snprintf(path, sizeof path, "/proc/%d/ns/%s", pid, kind);
    return stat(path, &other) != 0 || other.st_ino == own.st_ino;
}

bool target_find(struct target *target, pid_t id, struct error *error)
{
    task_list tasks = {0};
    *target = (struct target){.pid = (pid_t)task_status_number(id, "Tgid"), .memory = -1};
    if (target->pid > 0 && target_list_tasks(target, &tasks))
        target->tid = tasks.items[0].tid;
    ARRAY_FREE(&tasks);
    if (target->pid <= 0)
        return FAIL(error, "there is no such process; find its id with `pgrep` or `ps`");
    if (target->pid == getpid())
        return FAIL(error, "that is rt-record itself; give the id of the program");
    return target->tid || FAIL(error, "it has ended; give the id of one that runs");
}

bool target_explain_denial(const struct target *target, pid_t tid, struct error *error)
{
    char text[8] = "0", path[64];
    struct stat files = {0};
    long tracer = task_status_number(tid, "TracerPid");
    if (tracer > 0)
        return FAIL(error, "process %ld is tracing it; end that debugger or strace first", tracer);
    read_small_file("/proc/sys/kernel/yama/ptrace_scope", text, sizeof text);
    snprintf(path, sizeof path, "/proc/%d/mem", target->tid);
    stat(path, &files);
    if (*text == '3')
        return FAIL(error, "kernel.yama.ptrace_scope is 3, which forbids attaching until the next "
                           "boot; start the program under rt-record");
    if (geteuid() == 0)
        return FAIL(error, "permission denied; rt-record needs CAP_SYS_PTRACE, as from `docker run "
                           "--cap-add SYS_PTRACE`, and no security module that forbids ptrace");
    if (task_status_number(tid, "Uid") != geteuid())
        return FAIL(error, "permission denied, since it is another user's; run rt-record as root");
    if (files.st_uid != geteuid())
        return FAIL(error, "permission denied, since it has changed its user or is not dumpable; "
                           "run rt-record as root");
    if (*text != '0')
        return FAIL(error,
                    "permission denied, since kernel.yama.ptrace_scope is %c; run rt-record as "
                    "root, or set that to 0 with `sysctl`",
                    *text);
    return FAIL(error, "permission denied, since it has capabilities that rt-record lacks, or "
                       "ptrace is forbidden here; run rt-record as root");
}

bool target_open(struct target *target, struct error *error)
{
    char path[64];
    struct task task = {0};
    target_close(target);
    if (!target_find(target, target->pid, error))
        return false;
    if (task_status_number(target->tid, "TracerPid") > 0)
        return target_explain_denial(target, target->tid, error);
    if (task_read(target->pid, target->tid, &task) && task.state == 'T')
        return FAIL(error, "it is stopped; let it go on with `kill -CONT %d`", target->pid);
    snprintf(path, sizeof path, "/proc/%d/mem", target->tid);
    target->memory = open(path, O_RDWR | O_CLOEXEC);
    if (target->memory < 0 && (errno == EACCES || errno == EPERM))
        return target_explain_denial(target, target->tid, error);
    return target->memory >= 0 ||
           FAIL(error, "it has ended, or is a thread of the kernel; give the id of a program");
}

void target_close(struct target *target)
{
    if (target->memory >= 0)
        close(target->memory);
    target->memory = -1;
}

/* While the memory is there, its first page fails to read, or is read. */
bool target_is_same_program(const struct target *target)
{
    return pread(target->memory, &(char){0}, 1, 0) != 0;
}

FILE *target_open_maps(const struct target *target)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/maps", target->tid);
    return fopen(path, "re");
}

bool target_read(const struct target *target, uint64_t address, void *to, size_t size)
{
    return pread(target->memory, to, size, (off_t)address) == (ssize_t)size;
}

bool target_write(const struct target *target, uint64_t address, const void *from, size_t size)
{
    return pwrite(target->memory, from, size, (off_t)address) == (ssize_t)size;
}
