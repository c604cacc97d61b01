#include "runtime/hooks/carried.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/module_marks.h"

THREAD_LOCAL const struct visit_order *carried_order;

/* The descriptor stays open until the thread ends, so that the next file gets another path. */
const char *carried_path(const struct carried_file *file, char path[PATH_MAX])
{
    int fd = memfd_create(file->name, MFD_CLOEXEC);
    bool is_whole = write(fd, (const void *)file->address, file->size) == (ssize_t)file->size;
    snprintf(path, PATH_MAX, VISIT_FILE_FORMAT, gettid(), is_whole ? fd : -1);
    return path;
}

bool path_is_carried(const char *path)
{
    return strncmp(path, VISIT_FILE_FORMAT, strcspn(VISIT_FILE_FORMAT, "%")) == 0;
}

bool carried_is_new(const struct carried_file *file)
{
    static uint64_t seen[VISIT_MAX_FILES];
    uint64_t hash = hash_of_headers((const void *)file->address, file->size) | 1;
    for (size_t i = 0; i < COUNT_OF(seen) && seen[i] != hash; i++) {
        if (!seen[i]) {
            seen[i] = hash;
            return true;
        }
    }
    return false;
}
