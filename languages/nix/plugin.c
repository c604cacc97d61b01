/* The plugin for Nix. It needs neither Nix's headers nor its symbols, and calls nothing of Nix's
 * that Nix would not have called. */
#include "languages/nix/builtins.h"
#include "languages/nix/classes.h"
#include "languages/nix/handler/objects.h"
#include "languages/nix/handler/scopes.h"
#include "languages/nix/handler/stack.h"
#include "languages/nix/holders.h"
#include "languages/nix/hooks.h"
#include "languages/nix/layout.h"

static int (*has_collector_started)(void);

/* Nix starts the collector before it parses anything. */
static void start(void)
{
    nix_hooks_install(has_collector_started && has_collector_started());
}

const char *rtprof_plugin_init(void)
{
    static const struct rtprof_plugin plugin = {.size = sizeof plugin,
                                                .name = "nix",
                                                .start = start,
                                                .stop = nix_hooks_remove,
                                                .walk = nix_stack_walk,
                                                .walk_root_end = nix_stack_walk,
                                                .object_type = nix_object_type,
                                                .describe_heap = nix_holders_describe};
    /* Every C++ program that has the collector comes here. */
    if (!classes_find())
        return NULL;
    const char *problem = classes_check();
    if (problem)
        return nix_refusal(problem);
    layout_choose();
    struct dl_find_object module;
    has_collector_started = rtprof_find_symbol("GC_is_init_called");
    if (_dl_find_object(has_collector_started, &module) == 0)
        nix.collector =
            (struct range){(uintptr_t)module.dlfo_map_start, (uintptr_t)module.dlfo_map_end};
    if (!scopes_prepare() || !builtins_prepare() || !rtprof_plugin_add(&plugin))
        return "There was no room for the plugin for Nix, so only native frames are shown.";
    start();
    return NULL;
}
