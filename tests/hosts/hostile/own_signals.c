/* Uses SIGPROF, SIGURG, an alternate stack and the collector's callbacks for itself. */
#include <sys/time.h>

#include "hostile.h"

#include <gc/gc_mark.h>

static volatile sig_atomic_t profs, urgs;
static int collections, starts;

static void count(int number)
{
    ++*(number == SIGPROF ? &profs : &urgs);
}

static void on_event(GC_EventType event)
{
    collections += event == GC_EVENT_RECLAIM_END;
}

static void on_start(void)
{
    starts++;
}

int main(void)
{
    static char stack[16384];
    struct sigaction seen;
    GC_INIT();
    CHECK(sigaction(SIGURG, NULL, &seen) == 0 && seen.sa_handler == SIG_DFL);
    CHECK(signal(SIGURG, count) == SIG_DFL);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    CHECK(!GC_get_on_collection_event());
    GC_set_on_collection_event(on_event);
    GC_set_start_callback(on_start);
    GC_word first = GC_get_gc_no();
    for (int i = 0; i < 10 || profs < 5; i++) {
        burn(0.005);
        make_garbage(5000);
        if (i < 10)
            raise(SIGURG);
    }
    CHECK(GC_get_on_collection_event() == on_event && starts > 0);
    CHECK((GC_word)collections == GC_get_gc_no() - first);
    CHECK(sigaction(SIGURG, NULL, &seen) == 0 && seen.sa_handler == count);
    printf("%d urgent signals\n", urgs);
}
