#include "agent/probes.h"

#include "agent/exec.h"
#include "agent/guile_calls.h"
#include "gcprof/binding/hooking.h"
#include "gcprof/exact_bytes.h"
#include "gcprof/heap/snapshot.h"
#include "gcprof/probe.h"
#include "mallocprof/probe.h"
#include "runtime/context/threads.h"
#include "runtime/plugins/load.h"
#include "runtime/process/launches.h"
#include "runtime/process/loader_hooks.h"
#include "runtime/process/signals.h"
#include "runtime/process/threads.h"
#include "statprof/calls/probe.h"
#include "statprof/cpu/probe.h"
#include "statprof/lines/probe.h"
#include "statprof/wall/monitor.h"

const struct probe *const agent_probes[] = {
    &loader_probe,
    &thread_probe,
    &launch_probe,
    &exec_probe,
    &signal_probe,
    &collector_probe,
    &malloc_probe,
    &heap_probe,
    &calls_probe, /* it decorates the leaf, which must still be a native frame */
    &exact_bytes_probe,
    &collector_entry_probe,
    &plugin_probe,
    &clock_probe,
    &wall_probe,
    &context_probe,
    &lines_probe,
#ifdef HAVE_GUILE
    &scheme_probe,
#endif
    NULL,
};
