/* Spends CPU time in ways that a clock may miss, and prints the seconds that each part took. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "scenarios.h"

static sem_t done;

#define BURNER(name, seconds)                                                                      \
    SITE void name(void)                                                                           \
    {                                                                                              \
        printf(#name " %f\n", burn(seconds));                                                      \
    }

BURNER(young, 2)
BURNER(middling, 3)
BURNER(old, 2)

static void ageing(void)
{
    young();
    middling();
    old();
}

/* Ends soon after the default rate's first step. */
static void middle_age(void)
{
    burn(0.5);
    middling();
}

SITE int in_c11(void *unused)
{
    printf("in_c11 %f\n", burn(0.4));
    return unused ? 1 : 7;
}

SITE void in_timer(union sigval value)
{
    printf("in_timer %f\n", burn(0.4));
    sem_post(value.sival_ptr);
}

static void other_threads(void)
{
    thrd_t thread;
    timer_t timer;
    int result;
    CHECK(thrd_create(&thread, in_c11, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == 7);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = in_timer,
                             .sigev_value.sival_ptr = &done};
    CHECK(sem_init(&done, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL) == 0);
    CHECK(sem_wait(&done) == 0);
}

static void forks(void)
{
    const size_t size = 100 << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(madvise(memory, size, MADV_NOHUGEPAGE) == 0);
    memset(memory, 1, size);
    double seconds = 0;
    while (seconds < 0.6) {
        double start = thread_seconds();
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        seconds += thread_seconds() - start;
        CHECK(waitpid(child, NULL, 0) == child);
    }
    printf("fork %f\n", seconds);
}

static void *blocked_and_brief(void *total)
{
    *(double *)total += burn(0.001);
    return NULL;
}

static void snapshots(void)
{
    static void **volatile list;
    GC_INIT();
    for (int i = 0; i < 3000000; i++) {
        void **node = GC_MALLOC(24);
        *node = list;
        list = node;
    }
}

static void blocked_threads(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    double total = 0;
    sigfillset(&all);
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setsigmask_np(&attributes, &all) == 0);
#undef pthread_create
#undef pthread_join
    while (total < 0.5)
        CHECK(pthread_create(&thread, &attributes, blocked_and_brief, &total) == 0 &&
              pthread_join(thread, NULL) == 0);
    printf("blocked %f\n", total);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(ageing),
                                                SCENARIO(middle_age),
                                                SCENARIO(other_threads),
                                                SCENARIO(forks),
                                                SCENARIO(snapshots),
                                                SCENARIO(blocked_threads),
                                                {0}};
    return run_scenario(scenarios, argc, argv);
}
