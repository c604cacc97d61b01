#include "runtime/handler/probe.h"

static const struct probe *const none[] = {NULL};

const struct probe *const *probes = none;
__typeof__(probe_decorators) probe_decorators;

void probes_install(const struct probe *const *list)
{
    size_t decorator_count = 0;
    for (probes = list; *list; list++) {
        if ((*list)->slot)
            thread_slot_add((*list)->slot);
        if ((*list)->decorate && decorator_count < MAX_DECORATORS)
            probe_decorators[decorator_count++] = (*list)->decorate;
    }
}
