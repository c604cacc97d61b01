/* Keeps changing the callbacks whose place a profiler takes, and must always find its own. */
#include "hostile.h"

static volatile sig_atomic_t last_called;

#define DEFINE_CALLBACKS(number)                                                                   \
    static void on_signal_##number(int unused)                                                     \
    {                                                                                              \
        (void)unused;                                                                              \
        last_called = (number);                                                                    \
    }                                                                                              \
    static void on_event_##number(GC_EventType unused)                                             \
    {                                                                                              \
        on_signal_##number((int)unused);                                                           \
    }                                                                                              \
    static void on_warning_##number(const char *format, GC_word unused)                            \
    {                                                                                              \
        KEEP(format);                                                                              \
        on_signal_##number((int)unused);                                                           \
    }

DEFINE_CALLBACKS(0)
DEFINE_CALLBACKS(1)
DEFINE_CALLBACKS(2)

static const struct callbacks {
    sighandler_t on_signal;
    GC_on_collection_event_proc on_event;
    GC_warn_proc on_warning;
} turns[] = {{on_signal_0, on_event_0, (GC_warn_proc)on_warning_0},
             {on_signal_1, on_event_1, (GC_warn_proc)on_warning_1},
             {on_signal_2, on_event_2, (GC_warn_proc)on_warning_2}};

static void install(const struct callbacks *callbacks)
{
    CHECK(sigaction(SIGURG, &(struct sigaction){.sa_handler = callbacks->on_signal}, NULL) == 0);
    GC_set_on_collection_event(callbacks->on_event);
    GC_set_warn_proc(callbacks->on_warning);
}

static void check_installed(const struct callbacks *callbacks)
{
    CHECK(signal(SIGURG, callbacks->on_signal) == callbacks->on_signal);
    CHECK(GC_get_on_collection_event() == callbacks->on_event);
    CHECK(GC_get_warn_proc() == callbacks->on_warning);
}

int main(void)
{
    GC_INIT();
    for (unsigned turn = 0; thread_seconds() < 0.15; turn++) {
        install(&turns[turn % 3]);
        make_garbage(20);
        check_installed(&turns[turn % 3]);
    }
    install(&turns[2]);
    last_called = 0;
    raise(SIGURG);
    printf("called %d\n", last_called);
}
