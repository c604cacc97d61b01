#include "formats/record_fields.h"

#include <stddef.h>

#include "base/common.h"
#include "formats/call_records.h"
#include "formats/heap_records.h"

static const struct record_schema schemas[] = {
    [RECORD_CPU] = {"cpu", "dt context stack weight_ns"},
    [RECORD_WALL] = {"wall", "dt context stack weight_ns"},
    [RECORD_ALLOCATION] = {"allocation", "dt context stack size_bytes interval_bytes"},
    [RECORD_COLLECTION] =
        {"collection",
         "dt context stack number pause_ns longest_pause_ns stop_ns mark_ns restart_ns sweep_ns "
         "heap_bytes free_bytes unmapped_bytes allocated_bytes reclaimed_bytes resident_bytes"},
    [RECORD_DEATHS] = {"deaths", "process freed_by_hand objects moved_to"},
    [RECORD_CARRIED] = {"carried", "context stack size_bytes interval_bytes collections_survived"},
    [RECORD_STRING] = {"string", "id text"},
    [RECORD_MODULE] = {"module", "id path build_id is_program"},
    [RECORD_FUNCTION] = {"function", "id name file line module address roles parameters unit"},
    [RECORD_LOCATION] = {"location", "id module address lines"},
    [RECORD_STACK] = {"stack", "id parent location"},
    [RECORD_PROCESS] = {"process", "id pid parent_pid command"},
    [RECORD_THREAD] = {"thread", "id process tid name"},
    [RECORD_THREAD_NAME] = {"thread_name", "thread name"},
    [RECORD_CONTEXT] = {"context", "id thread cpu flags labels"},
    [RECORD_TOTALS] = {"totals", "process counters"},
    [RECORD_WARNING] = {"warning", "text"},
    [RECORD_END] = {"end", "dt outcome"},

    [RECORD_SNAPSHOT] = {"snapshot", "process time_us collection cause objects marked_bytes gaps"},
    [RECORD_HEAP_OBJECTS] = {"heap_objects", "bytes"},
    [RECORD_HEAP_ROOT] = {"heap_root", "kind name module address edges word count is_slot stack"},
    [RECORD_HEAP_SAMPLE] = {"heap_sample", "address stack size_bytes interval_bytes"},
    [RECORD_SNAPSHOT_END] = {"snapshot_end", "process"},
    [RECORD_HEAP_TYPES] = {"heap_types", "bytes"},
    [RECORD_HEAP_TYPE_NAME] = {"heap_type_name", "name"},

    [RECORD_CALLS] =
        {"calls",
         "thread caller callee caller_level callee_level site is_inlined calls costs memo"},
    [RECORD_CALL_TRACE] = {"call_trace", "thread events"},
    [RECORD_CALL_LOSSES] =
        {"call_losses", "process repaired_exits missed_calls untraced_events unremembered_calls"},

    [RECORD_BLOCK_COUNT] = {"block_count", "process location executions statements"},
    [RECORD_INSTRUCTION_COUNT] = {"instruction_count", "process location instructions"},

    [RECORD_GC_WARNING] = {"gc_warning", "dt context stack format argument"},

    [RECORD_MALLOC] = {"malloc", "time_us context stack size_bytes interval_bytes"},
    [RECORD_MALLOC_CARRIED] = {"malloc_carried", "age_us context stack size_bytes interval_bytes"},
    [RECORD_MALLOC_FREE] = {"malloc_free", "time_us block"},
    [RECORD_RESIDENT] = {"resident", "time_us process resident_bytes shared_bytes"},
};

const struct record_schema *record_schema_find(uint64_t type)
{
    return type < COUNT_OF(schemas) && schemas[type].name ? &schemas[type] : NULL;
}
