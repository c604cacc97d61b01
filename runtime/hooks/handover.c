#include "runtime/hooks/handover.h"

#include <dlfcn.h>
#include <link.h>

#include "runtime/handler/wait.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"
#include "runtime/patching/stragglers.h"

static const uint64_t patience_ns = NS_PER_SECOND, stragglers_patience_ns = 50 * NS_PER_MS;

static _Atomic bool is_under_way;
static _Atomic int hooks_running;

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

void handover_begin(void)
{
    ASSERT_AGENT_LOCKED();
    uint64_t start_ns = monotonic_ns();
    is_under_way = true;
    WAIT_WHILE(hooks_running > 0, patience_ns)
        continue;
    /* A jump or a fork has left these behind, and they must not delay every handover. */
    if (monotonic_ns() - start_ns >= patience_ns)
        hooks_running = 0;
}

void handover_end(void)
{
    is_under_way = false;
}

bool handover_hold_off(void)
{
    uint64_t deadline_ns = monotonic_ns() + patience_ns;
    hooks_running++;
    /* It counts itself before it looks, as a handover does, so that one of the two sees the other.
     */
    for (bool may_wait = true; may_wait && is_under_way; hooks_running++) {
        hooks_running--;
        may_wait = pause_before(deadline_ns);
    }
    return true;
}

void handover_allow(const bool *unused)
{
    (void)unused;
    hooks_running--;
}
