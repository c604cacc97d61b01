/* deep DEPTH [HZ]: fixed work under a stack of that depth. With HZ it also sends itself perf
 * signals and ignores them, which is the least that a sample can cost. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    signals += number == SIGURG;
}

static void start_signals(long hz)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = 1000000000 / hz,
                                    .exclude_kernel = 1};
    signal(SIGURG, count_signal);
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    CHECK(fd >= 0 && fcntl(fd, F_SETOWN, getpid()) == 0 && fcntl(fd, F_SETSIG, SIGURG) == 0 &&
          fcntl(fd, F_SETFL, O_ASYNC) == 0);
}

SITE void descend(long depth)
{
    if (depth > 0)
        descend(depth - 1);
    for (uint64_t i = 0, value = 1; depth == 0 && i < 400000000; i++)
        KEEP(value = value * 6364136223846793005U + 1);
    KEEP(depth);
}

int main(int argc, char **argv)
{
    enum {
        STARTUP_FRAMES = 5
    };
    CHECK(argc > 1);
    GC_INIT();
    if (argc > 2)
        start_signals(strtol(argv[2], NULL, 10));
    descend(strtol(argv[1], NULL, 10) - STARTUP_FRAMES);
    if (argc > 2)
        printf("signals %d\n", signals);
}
