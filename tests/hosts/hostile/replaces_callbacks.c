/* Replaces the collector's callbacks while another thread is inside them. The collector's lock
 * makes that wait, so a program may free what the old callback used. */
#include <stdatomic.h>

#include "hostile.h"

static _Atomic enum {
    UNCALLED,
    INSIDE,
    BEING_REPLACED,
    RETURNED
} stage;

static void linger(void)
{
    if (stage != UNCALLED)
        return;
    stage = INSIDE;
    while (stage != BEING_REPLACED)
        usleep(1000);
    usleep(50000);
    stage = RETURNED;
}

static void on_event(GC_EventType event)
{
    if (event == GC_EVENT_START)
        linger();
}

static void *collect(void *unused)
{
    GC_gcollect();
    return unused;
}

static void *run_out_of_memory(void *unused)
{
    CHECK(!GC_MALLOC_ATOMIC(1 << 30));
    return unused;
}

static pthread_t wait_until_inside(void *(*routine)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, NULL) == 0);
    while (stage != INSIDE)
        usleep(1000);
    stage = BEING_REPLACED;
    return thread;
}

static void check_it_has_returned(pthread_t thread)
{
    CHECK(stage == RETURNED);
    CHECK(pthread_join(thread, NULL) == 0);
    stage = UNCALLED;
}

int main(void)
{
    GC_INIT();
    GC_set_max_heap_size(64 << 20);
    burn(0.05);
    make_garbage(5000);

    GC_set_on_collection_event(on_event);
    pthread_t thread = wait_until_inside(collect);
    GC_set_on_collection_event(NULL);
    check_it_has_returned(thread);

    GC_set_warn_proc((GC_warn_proc)linger);
    thread = wait_until_inside(run_out_of_memory);
    GC_set_warn_proc(GC_ignore_warn_proc);
    check_it_has_returned(thread);
    puts("replaced");
}
