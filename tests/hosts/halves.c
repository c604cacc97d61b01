/* halves thread|process MILLISECONDS COUNT: runs that many short threads or processes, one after
 * another and beside a busy thread. Each does equal work in `first` and in `second`. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static double half_seconds;
static _Atomic int is_over;

/* burn's steps are too coarse for half a millisecond. */
static inline __attribute__((always_inline)) void work_for_half(void)
{
    for (double start = thread_seconds(); thread_seconds() - start < half_seconds;)
        for (int i = 0; i < 20000; i++)
            KEEP(i);
}

SITE void first(void)
{
    work_for_half();
}

SITE void second(void)
{
    work_for_half();
}

SITE void *request(void *unused)
{
    first();
    second();
    return unused;
}

SITE void *busy(void *unused)
{
    while (!is_over)
        KEEP(0);
    return unused;
}

static void serve_in_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, request, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void serve_in_process(void)
{
    pid_t child = fork();
    if (child == 0) {
        request(NULL);
        _exit(0);
    }
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
}

/* Back to back, lives fall into step with the kernel's tick, which then hits one half more often
 * whoever samples it. */
static void wait_for_part_of_tick(void)
{
    struct timespec pause;
    CHECK(clock_getres(CLOCK_MONOTONIC_COARSE, &pause) == 0);
    pause.tv_nsec = random() % pause.tv_nsec;
    nanosleep(&pause, NULL);
}

int main(int argc, char **argv)
{
    pthread_t neighbour;
    CHECK(argc == 4 && pthread_create(&neighbour, NULL, busy, NULL) == 0);
    half_seconds = strtod(argv[2], NULL) / 2000;
    for (long i = strtol(argv[3], NULL, 10); i > 0; i--) {
        wait_for_part_of_tick();
        strcmp(argv[1], "thread") == 0 ? serve_in_thread() : serve_in_process();
    }
    is_over = 1;
    pthread_join(neighbour, NULL);
}
