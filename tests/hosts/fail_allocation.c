/* Preloaded, fails one allocation in each run, and writes its callers to "allocation-failed". It is
 * the first that no earlier run has failed, by the file that FAILED_ALLOCATIONS names. Allocations
 * are told apart by their callers, and only the first two from each chain count, so a sweep reaches
 * every path in the same few runs however long the job. Child programs are left alone. */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

enum {
    MAX_FRAMES = 24,
    CHAIN_SLOTS = 1 << 22,
    FAILURES_PER_CHAIN = 2
};

/* For each chain of callers. NULL until this library is ready, and after the failure. */
static unsigned char *times_failed;

static __attribute__((constructor)) void arm(void)
{
    /* The first backtrace loads a library, which allocates. */
    backtrace(&(void *){0}, 1);
    const char *path = getenv("FAILED_ALLOCATIONS");
    int fd = path ? open(path, O_RDWR | O_CREAT, 0600) : -1;
    if (ftruncate(fd, CHAIN_SLOTS) != 0)
        abort();
    times_failed = mmap(NULL, CHAIN_SLOTS, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    unsetenv("LD_PRELOAD");
}

static bool fails(void)
{
    static unsigned char times_seen[CHAIN_SLOTS];
    if (!times_failed)
        return false;
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    uint64_t hash = 0;
    /* Offsets within the page are the same in every run. */
    for (int i = 0; i < count; i++)
        hash = (hash + (uintptr_t)frames[i] % 4096) * 0x9e3779b97f4a7c15;
    size_t slot = (hash >> 32) % CHAIN_SLOTS;
    if (times_failed[slot] == FAILURES_PER_CHAIN || ++times_seen[slot] <= times_failed[slot])
        return false;
    times_failed[slot]++;
    times_failed = NULL;
    int mark = creat("allocation-failed", 0600);
    backtrace_symbols_fd(frames, count, mark);
    close(mark);
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails() ? NULL : __libc_realloc(block, size);
}
