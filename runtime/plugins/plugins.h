/* The agent's side of the host plugins. Their table only grows, so handlers need no lock. All that
 * is declared here for handler/ is signal-safe. */
#ifndef RUNTIME_PLUGINS_PLUGINS_H
#define RUNTIME_PLUGINS_PLUGINS_H

#include <limits.h>

#include "include/rtprof/plugin.h"
#include "protocol/plugin_messages.h"
#include "runtime/thread.h"

enum {
    MAX_PLUGINS = 4
};

/* Where a plugin writes its frames. */
struct walk_buffer {
    rtprof_frame frames[MAX_DEPTH];
    uint32_t runners[MAX_DEPTH];
    bool is_plumbing[MAX_DEPTH];
};

struct plugin_thread {
    uint32_t serial;
    uintptr_t states[MAX_PLUGINS][RTPROF_THREAD_STATE_WORDS];
    uintptr_t cut_marks[MAX_PLUGINS];
    _Atomic uintptr_t untyped_object; /* its latest sampled one, until the type is sent */
    size_t untyped_size;
    struct walk_buffer buffers[2]; /* one for handlers, and one for the code that they interrupt */
};

/* load.c: where one of our own shared objects is installed. False when the path is too long. */
bool plugins_own_path(const char *file, char path[PATH_MAX]);

/* handler/table.c */
extern const struct rtprof_plugin *_Atomic plugins[MAX_PLUGINS];

#define EACH_PLUGIN(index)                                                                         \
    for (size_t index = 0; (index) < MAX_PLUGINS && plugins[index]; (index)++)

/* Made on first use. NULL when there is no plugin, or no memory. */
struct plugin_thread *plugin_thread_of(struct thread *thread);
/* Asks each plugin's `name_object`. */
bool plugins_name_object(const void *object, size_t size, char *name, size_t capacity,
                         const void **named);

/* handler/object_types.c */
void plugins_settle_type_of(struct thread *thread);
/* For objects that may have been collected since. */
void plugins_forget_untyped(void);

#endif
