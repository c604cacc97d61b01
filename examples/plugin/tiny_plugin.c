/* A plugin that shows the procedures of tiny.c in place of its interpreter. See docs/plugins.md. */
#include <rtprof/plugin.h>

#include "tiny.h"

static const struct tiny_call *volatile *innermost;

static void walk_calls(struct rtprof_walk *walk)
{
    const struct tiny_call *call = walk->is_own_thread ? *innermost : NULL;
    for (uint32_t i = 0; call && i + 1 < walk->native_count; i++) {
        if ((uintptr_t)call >= walk->positions[i + 1])
            continue;
        walk->is_plumbing[i] = true;
        walk->frames[walk->count] = rtprof_frame_named(&(struct rtprof_procedure){
            .name = call->procedure->name, .file = "program.tiny", .line = call->procedure->line});
        walk->runners[walk->count++] = i;
        call = call->caller;
    }
}

const char *rtprof_plugin_init(void)
{
    static const struct rtprof_plugin plugin = {
        .size = sizeof plugin, .name = "tiny", .walk = walk_calls};
    innermost = rtprof_find_symbol("tiny_innermost");
    if (!innermost)
        return "The tiny plugin found no interpreter; link that with -rdynamic.";
    return rtprof_plugin_add(&plugin) ? NULL : "There was no room for the tiny plugin.";
}
