/* halves thread|process MILLISECONDS SECONDS: beside a busy thread, starts one brief thread or
 * process after another, until they have worked for SECONDS. Each spends equal time in two
 * functions. Prints the seconds in both together. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static long half_loops;
static double *worked_seconds; /* shared with the children */

/* One loop for both halves, since a copy at another address may run at another speed. */
SITE void work(long loops)
{
    for (uint64_t value = 1; loops > 0; loops--)
        KEEP(value = value * 6364136223846793005U + 1);
}

SITE void first_half(void)
{
    work(half_loops);
    KEEP(1);
}

SITE void second_half(void)
{
    work(half_loops);
    KEEP(2);
}

static void *both_halves(void *unused)
{
    double start = thread_seconds();
    first_half();
    second_half();
    *worked_seconds += thread_seconds() - start;
    return unused;
}

static void *stay_busy(void *unused)
{
    work(INT64_MAX);
    return unused;
}

static void in_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, both_halves, NULL) == 0);
    pthread_join(thread, NULL);
}

static void in_process(void)
{
    pid_t child = fork();
    if (child == 0) {
        both_halves(NULL);
        _exit(0);
    }
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
}

int main(int argc, char **argv)
{
    enum {
        TRIAL_LOOPS = 20000000
    };
    CHECK(argc == 4);
    GC_INIT();
    worked_seconds =
        mmap(NULL, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(worked_seconds != MAP_FAILED);
    double start = thread_seconds();
    work(TRIAL_LOOPS);
    half_loops = (long)(strtod(argv[2], NULL) / 2e3 * TRIAL_LOOPS / (thread_seconds() - start));
    pthread_t busy;
    CHECK(pthread_create(&busy, NULL, stay_busy, NULL) == 0);
    while (*worked_seconds < strtod(argv[3], NULL))
        (strcmp(argv[1], "thread") == 0 ? in_thread : in_process)();
    printf("worked %f\n", *worked_seconds);
}
