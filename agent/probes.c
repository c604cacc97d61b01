/* Every source of data in the agent, in the order in which they start. */
#include "runtime/agent.h"

extern const struct probe loader_probe, thread_probe, signal_probe, clock_probe, collector_probe;
extern const struct probe heap_probe;
extern const struct probe gc_warning_probe;
extern const struct probe plugin_probe;
extern const struct probe wall_probe;
extern const struct probe context_probe;
extern const struct probe calls_probe;
extern const struct probe lines_probe;
/* Built only with Guile. */
extern const struct probe scheme_probe __attribute__((weak));

const struct probe *const probes[] = {
    &loader_probe, &thread_probe, &signal_probe, &collector_probe, &gc_warning_probe,
    &heap_probe,   &plugin_probe, &clock_probe,  &wall_probe,      &context_probe,
    &calls_probe,  &lines_probe,  &scheme_probe,
};
const size_t probe_count = COUNT_OF(probes);
