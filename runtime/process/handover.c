#include "runtime/process/handover.h"

#include <dlfcn.h>
#include <link.h>

#include "runtime/handler/state.h"
#include "runtime/handler/wait.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"
#include "runtime/process/stragglers.h"

static const uint64_t patience_ns = NS_PER_SECOND, stragglers_patience_ns = 50 * NS_PER_MS;

/* Of hooks and handovers. A signal handler that interrupts one must not wait for its own thread. */
static THREAD_LOCAL volatile unsigned depth;

static bool is_in_loader(uintptr_t pc)
{
    struct dl_find_object module;
    return _dl_find_object((void *)pc, &module) == 0 &&
           (uintptr_t)module.dlfo_map_start == _r_debug.r_ldbase;
}

/* Twice, since the loader writes over a slot that it was binding lazily just then. */
void handover_prepare(void)
{
    for (int pass = 0; pass < 2; pass++) {
        got_patch_all();
        stragglers_await(is_in_loader, stragglers_patience_ns);
    }
}

void handover_begin(struct handover *handover)
{
    ASSERT_AGENT_LOCKED();
    uint64_t start_ns = monotonic_ns();
    depth++;
    handover->under_way_in = getpid();
    WAIT_WHILE(handover->hooks_running, patience_ns)
        continue;
    /* A jump or a fork has left these behind, and they must not delay every handover. */
    if (monotonic_ns() - start_ns >= patience_ns)
        handover->hooks_running = 0;
}

void handover_end(struct handover *handover)
{
    handover->under_way_in = 0;
    depth--;
}

/* The count may have been given up meanwhile. */
static void count_out(struct handover *handover)
{
    int count = handover->hooks_running;
    while (count && !atomic_compare_exchange_weak(&handover->hooks_running, &count, count - 1))
        continue;
}

static void stand_back(struct handover *handover)
{
    uint64_t deadline_ns = monotonic_ns() + patience_ns;
    for (bool may_wait = true; may_wait && handover->under_way_in == getpid();
         handover->hooks_running++) {
        count_out(handover);
        may_wait = pause_before(deadline_ns);
    }
}

/* It counts itself before it looks, as a handover does, so one of the two sees the other. */
void handover_hold_off(struct handover *handover)
{
    bool is_outermost = !depth++;
    handover->hooks_running++;
    if (is_outermost && handover->under_way_in && !agent_is_retired())
        stand_back(handover);
}

void handover_allow(struct handover *handover)
{
    count_out(handover);
    depth--;
}
