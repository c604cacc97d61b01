/* Calls exit from places where one more collection is harmless, and where it would never end. */
#include "host.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

static void exit_on_signal(int number)
{
    (void)number;
    exit(0); // NOLINT(bugprone-signal-handler,cert-sig30-c): real programs do
}

static void *exit_if_asked(void *is_asked)
{
    if (is_asked)
        exit(0);
    return NULL;
}

/* The collector calls this inside an allocation, with its lock held. */
static void raise_signal(GC_word heap_bytes)
{
    (void)heap_bytes;
    raise(SIGTERM);
}

int main(int argc, char **argv)
{
    static char alternate[1 << 18];
    CHECK(argc == 2);
    const char *place = argv[1];
    struct sigaction action = {.sa_handler = exit_on_signal};
    pthread_t thread;
    GC_INIT();
    /* The collector locks only once there has been a second thread. */
    void *exits_there = strcmp(place, "thread") == 0 ? argv : NULL;
    CHECK(pthread_create(&thread, NULL, exit_if_asked, exits_there) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    if (strcmp(place, "alternate-stack") == 0) {
        CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
        action.sa_flags = SA_ONSTACK;
    }
    CHECK(sigaction(SIGTERM, &action, NULL) == 0);
    if (strcmp(place, "locked") == 0) {
        GC_call_with_alloc_lock(exit_if_asked, argv);
    } else if (strcmp(place, "allocator") == 0) {
        GC_set_on_heap_resize(raise_signal);
        KEEP(GC_MALLOC(64 << 20));
    } else {
        raise(SIGTERM);
    }
    return 1;
}
