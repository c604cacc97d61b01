/* Calls exit while the collector's lock is held, in ways that the exiting stack need not show. */
#include "scenarios.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#ifdef UNDER_API
#include <rtprof.h>
#endif

static sem_t is_locked;

static void *do_nothing(void *unused)
{
    return unused;
}

static void *exit_now(void *unused)
{
    (void)unused;
    exit(0);
}

static void unlocked(void)
{
    exit(0);
}

static void under_lock(void)
{
    GC_call_with_alloc_lock(exit_now, NULL);
}

static void exit_on_resize(GC_word heap_bytes)
{
    (void)heap_bytes;
    exit(0);
}

static void in_callback(void)
{
    GC_set_on_heap_resize(exit_on_resize);
    KEEP(GC_MALLOC(64 << 20));
}

static void exit_on_sweep(GC_EventType event)
{
    if (event == GC_EVENT_RECLAIM_START)
        exit(0);
}

static void unthreaded_in_sweep(void)
{
    GC_set_on_collection_event(exit_on_sweep);
    GC_gcollect();
}

static void locked_by_hand(void)
{
    GC_alloc_lock();
    exit(0);
}

static void *keep_lock(void *unused)
{
    CHECK(sem_post(&is_locked) == 0);
    for (;;)
        pause();
    return unused;
}

static void *take_lock(void *unused)
{
    return GC_call_with_alloc_lock(keep_lock, unused);
}

static void locked_by_another(void)
{
    pthread_t thread;
    CHECK(sem_init(&is_locked, 0, 0) == 0);
    CHECK(pthread_create(&thread, NULL, take_lock, NULL) == 0);
    CHECK(TEMP_FAILURE_RETRY(sem_wait(&is_locked)) == 0);
    exit(0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(unlocked),
                                                SCENARIO(under_lock),
                                                SCENARIO(in_callback),
                                                SCENARIO(locked_by_hand),
                                                SCENARIO(locked_by_another),
                                                SCENARIO(unthreaded_in_sweep),
                                                {0}};
    pthread_t thread;
    GC_INIT();
    /* The collector locks only once there has been a second thread. */
    if (argc == 2 && strcmp(argv[1], "unthreaded_in_sweep") != 0) {
        CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    }
#ifdef UNDER_API
    CHECK(rtprof_start(NULL) == RTPROF_OK);
#endif
    run_scenario(scenarios, argc, argv);
    return 1;
}
