/* A signal handler jumps out of the counter of calls just as its stack has moved, and the program
 * maps memory where that stack was. Build with -finstrument-functions and -rdynamic. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"

#define UNCOUNTED __attribute__((no_instrument_function))

static sigjmp_buf landing;
static volatile int is_armed;
static char *volatile vacated;

UNCOUNTED static void jump(int signal)
{
    siglongjmp(landing, signal);
}

UNCOUNTED void *mremap(void *start, size_t size, size_t new_size, int flags, ...)
{
    void *moved = (void *)syscall(SYS_mremap, start, size, new_size, flags);
    if (is_armed && moved != start) {
        is_armed = 0;
        vacated = start;
        raise(SIGUSR1);
    }
    return moved;
}

SITE void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    KEEP(0);
}

int main(void)
{
    signal(SIGUSR1, jump);
    if (!sigsetjmp(landing, 1)) {
        is_armed = 1;
        descend(20000);
    }
    CHECK(mmap(vacated, 1, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == vacated);
    *vacated = 42;
    descend(1);
    printf("kept %d\n", *(volatile char *)vacated);
}
