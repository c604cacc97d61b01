/* The agent's side of a statically linked collector. */
#include "gcprof/static/adopt.h"

#include "gcprof/binding/collector.h"
#include "gcprof/events.h"
#include "gcprof/free_lists.h"
#include "gcprof/probe.h"
#include "gcprof/sampler.h"
#include "gcprof/warnings.h"

#define USE_HOOK(type, name, parameters, arguments) hooks->name = hooked_##name;

void rtprof_agent_use_static_collector(const struct collector_functions *real,
                                       struct collector_functions *hooks, size_t size)
{
    if (size < sizeof *real || !agent_lock())
        return;
    collector_adopt_static(real);
    if (agent_is_running())
        warnings_attach();
    EACH_WRAPPED(USE_HOOK)
    agent_unlock();
}
