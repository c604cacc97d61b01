/* A library for a runtime under rt-record to call: takes a snapshot, and prints its CPU time. */
#include "host.h"

#include <rtprof.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* The snapshot's process is left for rtprof to reap. */
void timed_snapshot(void)
{
    siginfo_t info;
    struct rusage child;
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    CHECK(syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOWAIT | __WCLONE, &child) == 0);
    printf("snapshot %.6f\n", seconds_of(child.ru_utime) + seconds_of(child.ru_stime));
    CHECK(fflush(stdout) == 0);
}
