/* Records the collector's warnings with their stacks, and passes each on to the host's procedure.
 * The collector warns with its lock held, and sometimes with the world stopped. */
#include "gcprof/warnings.h"

#include <errno.h>
#include <string.h>

#include "gcprof/binding/hooking.h"
#include "protocol/gc_warnings.h"
#include "runtime/handler/sample.h"
#include "runtime/handler/send.h"

static struct {
    _Atomic GC_warn_proc host_procedure;
    _Atomic bool is_attached;
    /* The host replaced our procedure unseen, and may call it: chaining to that would never end. */
    bool was_displaced;
} warnings;

static void record_warning(const char *format, GC_word argument)
{
    struct gc_warning_payload payload = {.argument = argument};
    memcpy(payload.format, format, strnlen(format, sizeof payload.format - 1));
    struct thread *thread = thread_find_self();
    if (!thread || thread->is_sampling) {
        agent_warn("The collector gave a warning whose stack could not be taken.");
        return;
    }
    struct sample sample = {
        .type = MESSAGE_GC_WARNING, .thread = thread, .payload = {&payload, sizeof payload}};
    EACH_RECORDING(recording) {
        if (!recording_accepts(recording))
            continue;
        /* A stopped thread may hold the unwinder's locks. */
        if (thread->is_gc_marker || thread->gc_phase == SAMPLE_IN_MARK)
            sample_record_marker(recording, &sample, MARKER_GC_MARK);
        else if (sample_is_wanted(recording, thread))
            sample_record_here(recording, &sample);
    }
}

static void on_warning(warning_format format, GC_word argument)
{
    int saved = errno;
    if (agent_is_running())
        record_warning(format, argument);
    errno = saved;
    /* Last, since it may never return. */
    GC_warn_proc procedure = warnings.host_procedure;
    procedure(format, argument);
}

static void *replace_host_procedure(void *procedure)
{
    warnings.host_procedure = (GC_warn_proc)procedure;
    return NULL;
}

/* Like the collector's own, it waits for a warning that is being given under the lock. */
static void hooked_set_warn_proc(GC_warn_proc procedure)
{
    handover_hold_off(&collector.handover);
    if (warnings.is_attached && procedure != on_warning)
        collector_with_lock(replace_host_procedure, (void *)procedure);
    else
        collector.set_warn_proc(procedure);
    handover_allow(&collector.handover);
}

static GC_warn_proc hooked_get_warn_proc(void)
{
    handover_hold_off(&collector.handover);
    GC_warn_proc procedure =
        warnings.is_attached ? warnings.host_procedure : collector.get_warn_proc();
    handover_allow(&collector.handover);
    return procedure;
}

void warnings_hook(void)
{
    static const struct collector_hook hooks[] = {
        COLLECTOR_HOOK(set_warn_proc, hooked_set_warn_proc, CALLS_BY_HOST),
        COLLECTOR_HOOK(get_warn_proc, hooked_get_warn_proc, CALLS_BY_HOST)};
    warnings.is_attached = false; /* to a collector that has been unloaded */
    collector_hook(hooks, COUNT_OF(hooks));
}

void warnings_attach(void)
{
    if (warnings.was_displaced)
        return;
    GC_warn_proc installed = collector.get_warn_proc();
    if (installed != on_warning)
        warnings.host_procedure = installed;
    warnings.is_attached = true;
    collector.set_warn_proc(on_warning);
}

void warnings_detach(void)
{
    if (!warnings.is_attached)
        return;
    warnings.was_displaced = collector.get_warn_proc() != on_warning;
    if (!warnings.was_displaced)
        collector.set_warn_proc(warnings.host_procedure);
    warnings.is_attached = false;
}
