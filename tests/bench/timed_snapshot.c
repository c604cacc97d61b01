/* A library for a runtime under rt-record to call: takes a snapshot, and prints the CPU time of
 * its collection and copy, and of its own process. */
#include "host.h"

#include <math.h>
#include <rtprof.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SNAPSHOTS = 6
};

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* The least of several, since other work on the machine only adds. Each snapshot's process is left
 * for rtprof to reap. */
void timed_snapshot(void)
{
    double pause = INFINITY, writing = INFINITY;
    for (int i = 0; i < SNAPSHOTS; i++) {
        siginfo_t info;
        struct rusage child;
        double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        CHECK(rtprof_heap_snapshot() == RTPROF_OK);
        pause = fmin(pause, seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start);
        CHECK(syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOWAIT | __WCLONE, &child) == 0);
        writing = fmin(writing, seconds_of(child.ru_utime) + seconds_of(child.ru_stime));
    }
    printf("pause %.6f\nwriting %.6f\n", pause, writing);
    CHECK(fflush(stdout) == 0);
}
