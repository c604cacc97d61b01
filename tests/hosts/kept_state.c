/* Gives rtprof the only reference to an object, and prints whether it survives. */
#include "host.h"

#include <pthread.h>
#include <rtprof.h>

static GC_hidden_pointer link_to_state;

static void on_enter(const struct rtprof_callee *callee, void *state)
{
    (void)callee, (void)state;
}

/* In a thread that ends, so that no stack keeps the object. */
static void *hand_over(void *unused)
{
    struct rtprof_call_profiler profiler = {
        .size = sizeof profiler, .enter = on_enter, .state = GC_MALLOC(100)};
    link_to_state = GC_HIDE_POINTER(profiler.state);
    GC_general_register_disappearing_link((void **)&link_to_state, profiler.state);
    CHECK(rtprof_call_profiler_start(&profiler) == RTPROF_OK);
    return unused;
}

int main(void)
{
    pthread_t thread;
    GC_INIT();
    CHECK(pthread_create(&thread, NULL, hand_over, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    GC_gcollect();
    printf("survived %d\n", link_to_state != 0);
}
