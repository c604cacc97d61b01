/* Preloaded, it sends the first thread EMPTY_HANDLER_HZ perf signals a second and only counts them,
 * which is the least that sampling can cost. */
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

static __attribute__((constructor)) void start_signals(void)
{
    const char *rate = getenv("EMPTY_HANDLER_HZ");
    CHECK(rate);
    long hz = strtol(rate, NULL, 10);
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

static __attribute__((destructor)) void print_count(void)
{
    fprintf(stderr, "signals %d\n", signals);
}
