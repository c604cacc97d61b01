/* Rare but legal things that a host does around forks, signals and cancellation. */
#include <dlfcn.h>
#include <link.h>
#include <poll.h>
#include <rtprof.h>
#include <semaphore.h>
#include <sys/epoll.h>

#include "hostile/hostile.h"
#include "scenarios.h"

static sem_t entered, may_leave;
static volatile sig_atomic_t is_done;

static int stay_inside(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    sem_post(&entered);
    while (sem_wait(&may_leave) != 0)
        continue;
    return 1;
}

static void *hold_loader_lock(void *unused)
{
    dl_iterate_phdr(stay_inside, NULL);
    return unused;
}

/* The collector takes the same lock in every collection, and a child inherits it locked. */
static void fork_beside_loader(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, hold_loader_lock, NULL) == 0);
    CHECK(sem_wait(&entered) == 0);
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        exit(0);
    }
    sem_post(&may_leave);
    wait_for_success(child);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void *nothing(void)
{
    return NULL;
}

static void *profile_with_cancellation_pending(void *unused)
{
    pthread_cancel(pthread_self());
    statprof(nothing, 100);
    rtprof_start(NULL);
    rtprof_stop();
    pthread_testcancel();
    return unused;
}

static void cancelled(void)
{
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, profile_with_cancellation_pending, NULL) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    CHECK(rtprof_start(NULL) == RTPROF_OK && rtprof_stop() == RTPROF_OK && !rtprof_active());
}

static void wait_in_handler(int number)
{
    (void)number;
    sem_post(&entered);
    while (!is_done)
        poll(NULL, 0, 1);
}

static void *raise_signal(void *unused)
{
    raise(SIGUSR1);
    return unused;
}

/* Without an alternate stack SA_ONSTACK means nothing, so the collector may stop the handler. */
static void set_handler(void)
{
    struct sigaction action = {.sa_handler = wait_in_handler, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
}

static void signal_and_collect(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, raise_signal, NULL) == 0);
    while (sem_wait(&entered) != 0)
        continue;
    GC_gcollect();
    is_done = 1;
    CHECK(pthread_join(thread, NULL) == 0);
}

static void collect_during_handler(void)
{
    set_handler();
    signal_and_collect();
}

static void collect_during_earlier_handler(void)
{
    set_handler();
    statprof(signal_and_collect, 100);
}

static void wait_with_mask(void)
{
    sigset_t all, none;
    struct pollfd fds[1] = {{.fd = -1}};
    struct epoll_event event;
    volatile nfds_t count = 1; /* unknown to the compiler, so that _FORTIFY_SOURCE checks it */
    const struct timespec timeout = {.tv_nsec = 1000000};
    sigfillset(&all);
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    burn(0.03);
    CHECK(ppoll(fds, count, &timeout, &none) == 0);
    burn(0.03);
    CHECK(epoll_pwait2(epoll_create1(0), &event, 1, &timeout, &none) == 0 || errno != EINTR);
}

static void *load_and_unload(void *role)
{
    while (thread_seconds() < 0.05) {
        if ((intptr_t)role % 3 == 0) {
            void *library = dlopen("libz.so.1", RTLD_NOW);
            CHECK(library && dlsym(library, "crc32") && dlclose(library) == 0);
        }
        make_garbage(20);
    }
    return NULL;
}

static void unload_beside_collections(void)
{
    run_threads(6, load_and_unload);
}

static void compute(void)
{
    printf("seconds %f\n", burn(0.15));
}

static void nearly_the_default_rate(void)
{
    statprof(compute, 1000);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(fork_beside_loader),
                                                SCENARIO(cancelled),
                                                SCENARIO(nearly_the_default_rate),
                                                SCENARIO(collect_during_handler),
                                                SCENARIO(collect_during_earlier_handler),
                                                SCENARIO(wait_with_mask),
                                                SCENARIO(unload_beside_collections),
                                                {0}};
    GC_INIT();
    CHECK(sem_init(&entered, 0, 0) == 0 && sem_init(&may_leave, 0, 0) == 0);
    return run_scenario(scenarios, argc, argv);
}
