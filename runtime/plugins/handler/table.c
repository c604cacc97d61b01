/* The table of plugins, and the calls that go to each in turn. */
#include <string.h>

#include "runtime/handler/memory.h"
#include "runtime/plugins/plugins.h"

enum {
    MAX_PLUGINS = 4
};

static struct rtprof_plugin entries[MAX_PLUGINS];
static _Atomic size_t claimed;
static const struct rtprof_plugin *_Atomic plugins[MAX_PLUGINS];

bool rtprof_plugin_add(const struct rtprof_plugin *plugin)
{
    if (!plugin || plugin->size < offsetof(struct rtprof_plugin, start) || !plugin->name)
        return false;
    size_t index = claimed++;
    if (index >= MAX_PLUGINS)
        return false;
    memcpy(&entries[index], plugin, min_u64(plugin->size, sizeof *plugin));
    plugins[index] = &entries[index];
    return true;
}

bool plugins_name_object(const void *object, size_t size, char *name, size_t capacity,
                         const void **named)
{
    for (size_t i = 0; i < MAX_PLUGINS && plugins[i]; i++)
        if (plugins[i]->name_object && plugins[i]->name_object(object, size, name, capacity, named))
            return true;
    return false;
}

bool rtprof_is_readable(uintptr_t address)
{
    return memory_is_readable(address);
}

void rtprof_warn(const char *text)
{
    if (text)
        agent_warn(text);
}
