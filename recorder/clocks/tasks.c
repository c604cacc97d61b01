#include "recorder/clocks/tasks.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

/* The last number of its "NSpid:" line is the one in its own namespace. */
pid_t task_own_number(pid_t pid, pid_t tid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/task/%d/status", pid, tid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    pid_t number = 0;
    while (!number && fgets(text, sizeof text, file))
        if (starts_with(text, "NSpid:\t"))
            number = (pid_t)strtol(strrchr(text, '\t'), NULL, 10);
    fclose(file);
    return number;
}

static pid_t search_tasks(pid_t pid, pid_t own_tid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return 0;
    pid_t found = 0;
    for (const struct dirent *entry; !found && (entry = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        found = tid > 0 && task_own_number(pid, tid) == own_tid ? tid : 0;
    }
    closedir(tasks);
    return found;
}

pid_t task_find(pid_t pid, pid_t own_tid)
{
    if (own_tid > 0 && task_own_number(pid, own_tid) == own_tid)
        return own_tid;
    return own_tid > 0 && task_own_number(pid, pid) != pid ? search_tasks(pid, own_tid) : 0;
}

bool task_has_mapping(pid_t tid, uint64_t start, size_t size)
{
    char path[128];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, start,
             start + size);
    return lstat(path, &status) == 0;
}
