#include "formats/schema.h"

#include <stddef.h>

#include "base/common.h"

static const struct record_schema core_records[] = {
    {RECORD_CPU, "cpu", "dt context stack weight_ns"},
    {RECORD_WALL, "wall", "dt context stack weight_ns"},
    {RECORD_ALLOCATION, "allocation", "dt context stack size_bytes interval_bytes"},
    {RECORD_COLLECTION, "collection",
     "dt context stack number pause_ns longest_pause_ns stop_ns mark_ns restart_ns sweep_ns "
     "heap_bytes free_bytes unmapped_bytes allocated_bytes reclaimed_bytes resident_bytes"},
    {RECORD_DEATHS, "deaths", "process freed_by_hand objects"},
    {RECORD_CARRIED, "carried", "context stack size_bytes interval_bytes collections_survived"},
    {RECORD_STRING, "string", "id text"},
    {RECORD_MODULE, "module", "id path build_id is_program"},
    {RECORD_FUNCTION, "function", "id name file line module address roles"},
    {RECORD_LOCATION, "location", "id module address lines"},
    {RECORD_STACK, "stack", "id parent location"},
    {RECORD_PROCESS, "process", "id pid parent_pid command"},
    {RECORD_THREAD, "thread", "id process tid name"},
    {RECORD_THREAD_NAME, "thread_name", "thread name"},
    {RECORD_CONTEXT, "context", "id thread cpu flags labels"},
    {RECORD_TOTALS, "totals", "process counters"},
    {RECORD_WARNING, "warning", "text"},
    {RECORD_END, "end", "dt outcome"},
    {0, NULL, NULL},
};

extern const struct record_schema heap_records[];
extern const struct record_schema call_records[];
extern const struct record_schema line_records[];
extern const struct record_schema collector_records[];

static const struct record_schema *const tables[] = {core_records, heap_records, call_records,
                                                     line_records, collector_records};

const struct record_schema *record_schema_find(uint64_t type)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct record_schema *row = tables[i]; row->name; row++)
            if (row->type == type)
                return row;
    return NULL;
}
