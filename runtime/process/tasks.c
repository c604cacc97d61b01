#include "runtime/process/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Not opendir, which allocates. */
void tasks_visit(void (*visit)(pid_t tid))
{
    int fd = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t size; (size = getdents64(fd, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
            if (tid > 0)
                visit(tid);
            at += entry->d_reclen;
        }
    }
    close(fd);
}

bool task_read_file(pid_t tid, const char *file, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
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
