/* libFuzzer's entry point, and the wrappers (ld --wrap) that keep inputs away from real files. */
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_confined;
static char file_path[32];
static const char *alias;

const char *fuzz_file(const uint8_t *bytes, size_t size)
{
    static int fd = -1;
    if (fd < 0) {
        fd = memfd_create("input", MFD_CLOEXEC);
        snprintf(file_path, sizeof file_path, "/proc/self/fd/%d", fd);
    }
    REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
    return file_path;
}

void fuzz_file_stands_for(const char *path)
{
    alias = path;
}

static bool may_open(const char *path)
{
    if (!is_confined || strcmp(path, file_path) == 0)
        return true;
    errno = ENOENT;
    return false;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __real_open(const char *path, int flags, ...);
FILE *__real_fopen(const char *path, const char *mode);

int __wrap_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (alias && strcmp(path, alias) == 0)
        return __real_open(file_path, flags & ~O_NOFOLLOW);
    return may_open(path) ? __real_open(path, flags, mode) : -1;
}

/* libFuzzer, which is wrapped too, writes a failing input from inside the failure. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
    return mode[0] == 'w' || may_open(path) ? __real_fopen(path, mode) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    unsetenv("DEBUGINFOD_URLS");
    is_confined = true;
    fuzz_one(bytes, size);
    is_confined = false;
    return 0;
}
