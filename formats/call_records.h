/* The records of exact calls. The values here are positions in the file, so they never change.
 * docs/file-format.md describes them. */
#ifndef FORMATS_CALL_RECORDS_H
#define FORMATS_CALL_RECORDS_H

#include "formats/schema.h"

enum {
    RECORD_CALLS = RECORDS_OF_CALLS,
    RECORD_CALL_TRACE,
    RECORD_CALL_LOSSES,
};

enum {
    MAX_CALL_LEVEL = 100 /* deeper recursion shares this level */
};

enum call_cost {
    COST_WALL_NS,
    COST_ALLOCATED_BYTES,
    COST_CPU_NS,      /* with RTPROF_CALLS_CPU */
    COST_FREED_BYTES, /* this and the next two with RTPROF_CALLS_MEMORY */
    COST_HEAP_BYTES,  /* the change in heap use; the only cost that can be negative */
    COST_PEAK_BYTES,  /* how far the peak of heap use rose */
    COST_COUNT,
};

enum memo_figure {
    MEMO_CALLS,   /* whose arguments and result were both given */
    MEMO_REPEATS, /* with earlier arguments, and the same result */
    MEMO_CHANGES, /* with earlier arguments, and another result */
    MEMO_SAVED_NS,
    MEMO_SAVED_BYTES,
    MEMO_FIGURE_COUNT,
};

enum call_loss {
    LOSS_REPAIRED_EXITS,
    LOSS_MISSED_CALLS,
    LOSS_UNTRACED_EVENTS,
    LOSS_UNREMEMBERED_CALLS,
    LOSS_COUNT,
};

enum trace_kind {
    TRACE_ENTRY,
    TRACE_EXIT,
    TRACE_REPAIRED_EXIT,
    TRACE_KIND_COUNT,
};

#endif
