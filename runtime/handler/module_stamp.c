#include "runtime/handler/module_stamp.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "protocol/module_marks.h"

static char *put_hex(char *out, uintptr_t number)
{
    if (number >= 16)
        out = put_hex(out, number / 16);
    *out = "0123456789abcdef"[number % 16];
    return out + 1;
}

static bool is_deleted(uintptr_t start, uintptr_t end)
{
    static const char mark[] = " (deleted)";
    char link[64] = "/proc/self/map_files/", target[PATH_MAX / 4];
    char *dash = put_hex(link + strlen(link), start);
    *dash = '-';
    put_hex(dash + 1, end);
    ssize_t length = readlink(link, target, sizeof target) - (ssize_t)strlen(mark);
    return length > 0 && memcmp(target + length, mark, strlen(mark)) == 0;
}

uint64_t module_stamp(const char *path, uintptr_t start, uintptr_t end)
{
    struct stat status;
    return stat(path, &status) == 0 && !is_deleted(start, end) ? stamp_of_file(&status) : 0;
}
