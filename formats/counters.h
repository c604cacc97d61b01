/* Running totals of one process image. They sit in the ring's header, where a full ring or a sudden
 * death cannot lose them, and reach the file under these names. */
#ifndef FORMATS_COUNTERS_H
#define FORMATS_COUNTERS_H

#define EACH_COUNTER(X)                                                                            \
    X(COUNTER_ATTEMPTED, "attempted_records")                                                      \
    X(COUNTER_LOST, "lost_records")                                                                \
    X(COUNTER_LOST_CPU_NS, "lost_cpu_ns")                                                          \
    X(COUNTER_LOST_BYTES, "lost_bytes")                                                            \
    X(COUNTER_LOST_NOTES, "lost_notes")                                                            \
    X(COUNTER_PROCESS_CPU_NS, "process_cpu_ns")                                                    \
    X(COUNTER_CLOCKED_CPU_NS, "clocked_cpu_ns")                                                    \
    X(COUNTER_MONITOR_CPU_NS, "monitor_cpu_ns")                                                    \
    X(COUNTER_SNAPSHOT_CPU_NS, "snapshot_cpu_ns")                                                  \
    X(COUNTER_PERF_DENIED, "perf_denied")                                                          \
    X(COUNTER_BACK_OFFS, "back_offs")                                                              \
    X(COUNTER_COLLECTOR_VERSION, "collector_version")                                              \
    X(COUNTER_GC_ALLOCATED_BYTES, "gc_allocated_bytes")                                            \
    X(COUNTER_GC_DISCARDED_BYTES, "gc_discarded_bytes")                                            \
    X(COUNTER_STACKS_COMPARED, "stacks_compared")                                                  \
    X(COUNTER_STACKS_DIFFERENT, "stacks_different")

#define COUNTER_ENUMERATOR(counter, name) counter,
#define COUNTER_NAME(counter, name) name,

enum counter {
    EACH_COUNTER(COUNTER_ENUMERATOR) COUNTER_COUNT
};

#endif
