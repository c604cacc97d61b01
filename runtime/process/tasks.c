#include "runtime/process/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/small_file.h"
#include "runtime/handler/state.h"
#include "runtime/process/own_descriptors.h"

struct task_list {
    size_t count;
    struct task {
        pid_t tid;
        char name[TASK_NAME_SIZE];
    } items[MAX_TASKS];
};

/* Like any directory, it has two links besides its subdirectories'. */
size_t tasks_count(void)
{
    struct stat status;
    return stat("/proc/self/task", &status) == 0 ? status.st_nlink - 2 : 0;
}

/* Not opendir, which allocates. */
static void list_other_tasks(void *argument)
{
    struct task_list *list = argument;
    pid_t self = gettid();
    int fd = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t size; (size = getdents64(fd, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size && list->count < MAX_TASKS;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            struct task *task = &list->items[list->count];
            task->tid = (pid_t)strtol(entry->d_name, NULL, 10);
            list->count +=
                task->tid > 0 && task->tid != self && task_read_name(task->tid, task->name);
            at += entry->d_reclen;
        }
    }
    close(fd);
}

bool tasks_visit(void (*visit)(pid_t tid, const char name[TASK_NAME_SIZE]), bool is_exiting)
{
    struct task_list *list = agent_map(sizeof *list);
    if (!list)
        return false;
    bool is_listed = own_descriptors_call(list_other_tasks, list);
    if (!is_listed && is_exiting)
        list_other_tasks(list);
    for (size_t i = 0; i < list->count; i++)
        visit(list->items[i].tid, list->items[i].name);
    munmap(list, sizeof *list);
    return is_listed;
}

bool task_read_file(pid_t tid, const char *file, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, file);
    return read_small_file(path, text, size);
}

bool task_read_name(pid_t tid, char name[TASK_NAME_SIZE])
{
    char line[TASK_NAME_SIZE + 1] = {0};
    if (!task_read_file(tid, "comm", line, sizeof line))
        return false;
    line[strlen(line) - 1] = '\0';
    memcpy(name, line, TASK_NAME_SIZE);
    return true;
}

static uintptr_t take_last_number(char *text)
{
    char *space = strrchr(text, ' ');
    if (!space)
        return 0;
    *space = '\0';
    return strtoull(space + 1, NULL, 16);
}

/* The file says "running", or ends with sp and pc; they are 0 for a thread that has ended. */
enum activity task_activity(pid_t tid, struct registers *registers)
{
    char text[256];
    if (!task_read_file(tid, "syscall", text, sizeof text))
        return ACTIVITY_UNKNOWN;
    if (text[0] == 'r')
        return ACTIVITY_RUNNING;
    /* In a system call, pc is past the instruction, like a return address. */
    *registers = (struct registers){.pc_is_exact = text[0] == '-'};
    registers->pc = take_last_number(text);
    registers->sp = take_last_number(text);
    return registers->sp ? ACTIVITY_BLOCKED : ACTIVITY_ENDED;
}
