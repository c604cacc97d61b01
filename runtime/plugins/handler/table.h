/* The table of plugins, which only grows, so handlers need no lock. Everything here is
 * signal-safe. */
#ifndef RUNTIME_PLUGINS_HANDLER_TABLE_H
#define RUNTIME_PLUGINS_HANDLER_TABLE_H

#include "include/rtprof/plugin.h"
#include "protocol/plugin_messages.h"
#include "runtime/handler/thread.h"

enum {
    MAX_PLUGINS = 4
};

struct plugin_thread {
    uintptr_t states[MAX_PLUGINS][RTPROF_THREAD_STATE_WORDS];
    uintptr_t cut_marks[MAX_PLUGINS];
    _Atomic uintptr_t untyped_object; /* its latest sampled one, until the type is sent */
    size_t untyped_size;
};

extern struct thread_slot plugin_slot;
extern const struct rtprof_plugin *_Atomic plugins[MAX_PLUGINS];

#define EACH_PLUGIN(index)                                                                         \
    for (size_t index = 0; (index) < MAX_PLUGINS && plugins[index]; (index)++)

static inline struct plugin_thread *plugin_thread_of(const struct thread *thread)
{
    return thread_slot_of(thread, &plugin_slot);
}

/* Asks each plugin's `name_object`. */
bool plugins_name_object(const void *object, size_t size, char *name, size_t capacity,
                         const void **named);

#endif
