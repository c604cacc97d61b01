/* Hooks the collector's functions, each by its slots where that sees every call, and otherwise at
 * its entry. All of this needs the agent's lock, and a collector that is found. */
#ifndef GCPROF_BINDING_HOOKING_H
#define GCPROF_BINDING_HOOKING_H

#include "gcprof/binding/collector.h"
#include "runtime/handler/probe.h"
#include "runtime/hooks/got.h"

enum callers {
    CALLS_BY_HOST,
    CALLS_BY_ANYONE, /* the collector's own calls matter too */
};

struct collector_hook {
    struct hook hook;
    void **original;
    enum collector_function function;
    enum callers callers;
};

/* The replacement calls collector.NAME. */
#define COLLECTOR_HOOK(name, replacement, callers)                                                 \
    {                                                                                              \
        HOOK(GC_##name, replacement), (void **)&collector.name, COLLECTOR_##name, callers          \
    }

/* Leaves out functions that the collector lacks, or that are hooked already. `hooks` must last. */
void collector_hook(const struct collector_hook *hooks, size_t count);
/* Of the hooks that were added since the last time. */
void collector_patch_entries(void);
/* Patches the entries, so it comes after every probe that adds hooks. */
extern const struct probe collector_entry_probe;

/* For when the collector is gone, or its slots and entries are being restored. */
void collector_forget_hooks(void);

#endif
