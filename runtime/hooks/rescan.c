#include "runtime/hooks/rescan.h"

#include "runtime/handler/probe.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"

static uint64_t loader_changes_seen;

void modules_hook_all(void)
{
    ASSERT_AGENT_LOCKED();
    loader_changes_seen = got_loader_changes();
    CALL_PROBES(modules_changed);
    got_patch_all();
}

void modules_rescan(void)
{
    if (agent_is_running() && got_loader_changes() != loader_changes_seen)
        modules_hook_all();
}
