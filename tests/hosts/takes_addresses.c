/* Built without PIE, this lends hooked functions the addresses of its own stubs. */
#define GC_NO_THREAD_REDIRECTS
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

#define THROUGH_POINTER(function) (*(__typeof__(function) *volatile[]){function})

static sem_t has_fired;

static void *nothing(void *argument)
{
    return argument;
}

static void fire(union sigval value)
{
    sem_post(value.sival_ptr);
}

int main(void)
{
    pthread_t thread;
    CHECK(THROUGH_POINTER(pthread_create)(&thread, NULL, nothing, NULL) == 0);
    pthread_join(thread, NULL);

    /* glibc's first timer_create wrote an int here, which the current timer_settime cannot use. */
    timer_t timer = (timer_t)-1;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = fire,
                             .sigev_value.sival_ptr = &has_fired};
    sem_init(&has_fired, 0, 0);
    CHECK(THROUGH_POINTER(timer_create)(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL) == 0);
    while (sem_wait(&has_fired) != 0)
        continue;

    pid_t child;
    CHECK(THROUGH_POINTER(posix_spawnp)(&child, "true", NULL, NULL, (char *[]){"true", NULL},
                                        environ) == 0);
    waitpid(child, NULL, 0);
    puts("done");
    fflush(stdout);
    THROUGH_POINTER(_exit)(0);
}
