/* Runs while its perf events start, stop and go missing, and prints the seconds of each part. */
#include <pthread.h>
#include <rtprof.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

#define BURNER(name)                                                                               \
    SITE void name(void)                                                                           \
    {                                                                                              \
        printf(#name " %f\n", burn(0.5));                                                          \
    }

BURNER(work)
BURNER(before)
BURNER(after)

static _Atomic int signals_received, is_over;

static void start_api(int hz)
{
    struct rtprof_options options = RTPROF_OPTIONS_INIT;
    options.hz = hz;
    CHECK(rtprof_start(&options) == RTPROF_OK);
}

/* Burns until the file "go" is there, so that the test can act while the events run. */
static void waits_between(void)
{
    start_api(2000);
    before();
    puts("ready");
    fflush(stdout);
    while (access("go", F_OK) != 0)
        burn(0.001);
    after();
    CHECK(rtprof_stop() == RTPROF_OK);
}

static void *run_work(void *unused)
{
    work();
    return unused;
}

static void thread_in_namespace(void)
{
    int status;
    /* Root needs no user namespace, and in a chroot would get none. */
    CHECK(unshare(CLONE_NEWPID | (geteuid() ? CLONE_NEWUSER : 0)) == 0);
    if (fork() > 0) {
        CHECK(wait(&status) > 0 && status == 0);
        return;
    }
    pthread_t thread;
    CHECK(getpid() == 1 && pthread_create(&thread, NULL, run_work, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void count_signal(int number)
{
    signals_received += number == SIGURG;
}

static void *spin(void *unused)
{
    while (!is_over)
        KEEP(0);
    return unused;
}

/* The other thread is there to be running, with a signal on its way, at each stop. */
static void stops(void)
{
    pthread_t thread;
    CHECK(signal(SIGURG, count_signal) != SIG_ERR);
    CHECK(pthread_create(&thread, NULL, spin, NULL) == 0);
    for (int round = 1; round <= 15; round++) {
        start_api(10000);
        burn(0.03);
        raise(SIGURG);
        CHECK(rtprof_stop() == RTPROF_OK);
        burn(0.005);
    }
    is_over = 1;
    CHECK(pthread_join(thread, NULL) == 0);
    printf("signals %d\n", signals_received);
}

SITE void masks_briefly(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    double start = thread_seconds();
    while (thread_seconds() - start < 1) {
        pthread_sigmask(SIG_BLOCK, &all, &previous);
        burn(0.007);
        pthread_sigmask(SIG_SETMASK, &previous, NULL);
        burn(0.003);
    }
    printf("masks_briefly %f\n", thread_seconds() - start);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(work),  SCENARIO(waits_between), SCENARIO(thread_in_namespace),
        SCENARIO(stops), SCENARIO(masks_briefly), {0}};
    return run_scenario(scenarios, argc, argv);
}
