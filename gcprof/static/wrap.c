/* librtprof-wrap.a, for programs that link the collector statically. It has no slots to patch, so
 * the linker's --wrap sends the program's calls here, and from here they go through the agent's
 * hooks. */
#include "gcprof/static/adopt.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#define DECLARE(type, name, parameters, arguments)                                                 \
    __typeof__(GC_##name) __real_GC_##name, __wrap_GC_##name;
#define WRAP_FUNCTION(type, name, parameters, arguments)                                           \
    type __wrap_GC_##name parameters                                                               \
    {                                                                                              \
        return hooks.name arguments;                                                               \
    }
#define WRAP_PROCEDURE(type, name, parameters, arguments)                                          \
    void __wrap_GC_##name parameters                                                               \
    {                                                                                              \
        hooks.name arguments;                                                                      \
    }
#define USE_REAL(type, name, parameters, arguments) .name = __real_GC_##name,
#define USE_PLAIN(name) .name = GC_##name,

EACH_WRAPPED(DECLARE)

static struct collector_functions hooks = {EACH_WRAPPED(USE_REAL)};

EACH_WRAPPED_FUNCTION(WRAP_FUNCTION)
EACH_WRAPPED_PROCEDURE(WRAP_PROCEDURE)

static __attribute__((constructor(101))) void introduce_collector(void)
{
    struct collector_functions real = {EACH_COLLECTOR_FUNCTION(USE_PLAIN)};
#define REPLACE_BY_REAL(type, name, parameters, arguments) real.name = __real_GC_##name;
    EACH_WRAPPED(REPLACE_BY_REAL)
    rtprof_agent_use_static_collector(&real, &hooks, sizeof real);
}
// NOLINTEND(bugprone-reserved-identifier)
