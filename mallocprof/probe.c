#include "mallocprof/probe.h"

#include "mallocprof/hooks.h"
#include "mallocprof/sampler.h"
#include "runtime/handler/send.h"
#include "runtime/patching/entries.h"

/* Each time, since all patches go when a collector is unloaded. */
static void modules_changed(void)
{
    const struct recording *outer = &agent.recordings[RECORDING_OUTER];
    if (!outer->is_running || !outer->settings.malloc)
        return;
    if (marks_prepare())
        malloc_hooks_attach();
    else
        agent_warn("There is no address space for following malloc; raise `ulimit -v`.");
}

const struct probe malloc_probe = {
    .slot = &block_sampler_slot, .modules_changed = modules_changed, .detach = entries_restore_all};
