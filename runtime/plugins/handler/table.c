#include "runtime/plugins/handler/table.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/handler/memory.h"
#include "runtime/handler/send.h"

static struct rtprof_plugin entries[MAX_PLUGINS];
static _Atomic size_t claimed;
const struct rtprof_plugin *_Atomic plugins[MAX_PLUGINS];
struct thread_slot plugin_slot = {.bytes = sizeof(struct plugin_thread *), .survives_reuse = true};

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

struct plugin_thread *plugin_thread_of(struct thread *thread)
{
    struct plugin_thread **slot = plugin_state_of(thread);
    if (!*slot && plugins[0]) {
        struct plugin_thread *expected = NULL;
        struct plugin_thread *memory = agent_map(sizeof(struct plugin_thread));
        if (memory && !__atomic_compare_exchange_n(slot, &expected, memory, false, __ATOMIC_SEQ_CST,
                                                   __ATOMIC_SEQ_CST))
            munmap(memory, sizeof(struct plugin_thread));
    }
    struct plugin_thread *state = *slot;
    if (state && state->serial != thread->serial) {
        memset(state, 0, offsetof(struct plugin_thread, buffers));
        state->serial = thread->serial;
    }
    return state;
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
