#include "mallocprof/probe.h"

#include "mallocprof/hooks.h"
#include "mallocprof/sampler.h"
#include "runtime/handler/send.h"
#include "runtime/patching/entries.h"

static bool is_attached;

static void modules_changed(void)
{
    const struct recording *outer = &agent.recordings[RECORDING_OUTER];
    if (is_attached || !outer->is_running || !outer->settings.malloc)
        return;
    is_attached = true;
    if (marks_prepare())
        malloc_hooks_attach();
    else
        agent_warn("There is no address space for following malloc; raise `ulimit -v`.");
}

static void detach(void)
{
    entries_restore_all();
    is_attached = false;
}

const struct probe malloc_probe = {
    .slot = &block_sampler_slot, .modules_changed = modules_changed, .detach = detach};
