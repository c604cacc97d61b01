#include "runtime/plugins/handler/table.h"

#include <string.h>

#include "runtime/handler/memory.h"
#include "runtime/handler/send.h"

static struct rtprof_plugin entries[MAX_PLUGINS];
static _Atomic size_t claimed;
const struct rtprof_plugin *_Atomic plugins[MAX_PLUGINS];
struct thread_slot plugin_slot = {.bytes = sizeof(struct plugin_thread)};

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
    EACH_PLUGIN(i)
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
