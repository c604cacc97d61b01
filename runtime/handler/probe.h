/* A probe is a source of data. The runtime knows none by name: it is handed their list, and tells
 * each of them what happens. */
#ifndef RUNTIME_HANDLER_PROBE_H
#define RUNTIME_HANDLER_PROBE_H

#include "runtime/handler/thread.h"

struct sample;

struct heap_use {
    uint64_t bytes, peak_bytes;
};

/* Every member is optional. */
struct probe {
    struct thread_slot *slot; /* its state in each thread */

    /* These are called with the agent's lock held. */

    /* The first recording starts, and the last one stops: add and remove hooks here. */
    void (*attach)(void);
    void (*detach)(void);
    /* After attach, and again whenever the host has loaded more code. */
    void (*modules_changed)(void);
    /* The recording accepts samples during both. */
    void (*start)(struct recording *recording);
    void (*stop)(struct recording *recording);
    /* On a new thread that is about to call routine(argument), before any `thread_start`. */
    void (*thread_launch)(struct thread *thread, void *(*routine)(void *), void *argument);
    /* For each thread in each running recording; not always called on that thread. */
    void (*thread_start)(struct recording *recording, struct thread *thread);
    void (*thread_stop)(struct recording *recording, struct thread *thread);
    /* After its last `thread_stop`, and before its state is reused. */
    void (*thread_end)(struct thread *thread);
    /* Also under the collector's lock. It is left out when the agent's cannot be had at once. */
    void (*collection_end)(void);
    /* In a forked child, before `start` is called again. There is no `stop` first. */
    void (*forked)(void);

    /* These may be called without it. */

    void (*exiting)(void);
    /* A module that the module map knew is gone. */
    void (*module_unloaded)(void);

    /* These must be signal-safe. */

    /* Adds frames to a captured stack, keeping within `max_depth` and setting SAMPLE_CAPPED if it
     * must drop any; it is then called again with more room. `cut` is the one in force, and its
     * root may be replaced. */
    void (*decorate)(const struct sample *sample, uint32_t max_depth, struct cut *cut,
                     struct stack *stack);
    /* Steps over a frame of code that is in no module, if it knows that code. */
    bool (*step)(struct registers *at, struct stack_window *window);
    /* Adds the probe's heap to the figures. */
    void (*measure_heap)(struct heap_use *use);
};

enum {
    MAX_DECORATORS = 7
};

/* Both end with NULL. Every sample goes through the second, which spares it reading each probe. */
extern const struct probe *const *probes;
extern __typeof__(((struct probe *)0)->decorate) probe_decorators[MAX_DECORATORS + 1];

/* Once, before the first thread has any state. */
void probes_install(const struct probe *const *list);

#define CALL_PROBES(event, ...)                                                                    \
    for (const struct probe *const *each_probe = probes; *each_probe; each_probe++)                \
        if ((*each_probe)->event)                                                                  \
    (*each_probe)->event(__VA_ARGS__)

#endif
