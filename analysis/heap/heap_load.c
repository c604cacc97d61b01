/* Loads one of a profile's snapshots: the latest, or with --at peak the largest, of the process
 * that has the largest, since the last to end is often a small helper. */

#include "analysis/heap/heap_load.h"
#include "analysis/heap/decode.h"
#include "analysis/heap/trace.h"
#include "analysis/load/samples.h"
#include "base/common.h"

struct heap_part {
    struct heap *chosen;
    uint64_t peak_bytes; /* of the chosen one's process */
    size_t whole_count;
    bool is_inside, was_cut;
    /* The snapshot being read, unless it is being skipped. */
    struct heap *loading;
    struct object_decoder decoder;
    struct intern_table root_ids;
    ARRAY(uint64_t) root_edges; /* the root's index above the edge */
};

static void stop_loading(struct heap_part *part)
{
    part->was_cut |= part->is_inside;
    part->is_inside = false;
    heap_free(part->loading);
    part->loading = NULL;
    intern_table_free(&part->root_ids);
    ARRAY_FREE(&part->root_edges);
}

static bool is_preferred(const struct loader *loader, struct heap_part *part,
                         const struct heap *heap)
{
    const struct process *processes = loader->profile->processes.items;
    const struct heap *chosen = part->chosen;
    if (!selection_has_process(loader->selection, loader->profile, heap->process) ||
        !selection_has_time(loader->selection, heap->time_ns - loader->time_offset_ns))
        return false;
    if (!chosen)
        return true;
    bool is_later = heap->time_ns >= chosen->time_ns;
    if (loader->selection->at_peak ||
        processes[heap->process].pid != processes[chosen->process].pid)
        return heap->marked_bytes == part->peak_bytes ? is_later
                                                      : heap->marked_bytes > part->peak_bytes;
    part->peak_bytes = max_u64(part->peak_bytes, heap->marked_bytes);
    return is_later;
}

static bool begin_snapshot(struct loader *loader, struct heap_part *part, struct record *record)
{
    struct heap heap = {.process = loaded_process(loader, record, 0),
                        .time_ns = loader->time_offset_ns + record_uint(record, 1) * NS_PER_US,
                        .collection = record_uint(record, 2),
                        .cause = record_id(record, 3, SNAPSHOT_CAUSES),
                        .marked_bytes = record_uint(record, 5),
                        .gaps = (unsigned)record_uint(record, 6)};
    stop_loading(part);
    part->is_inside = true;
    part->decoder =
        (struct object_decoder){.declared_objects = record_id(record, 4, MAX_HEAP_NODES / 2 + 1)};
    if (record->is_malformed || !is_preferred(loader, part, &heap))
        return true;
    part->loading = malloc(sizeof heap);
    if (part->loading)
        *part->loading = heap;
    return part->loading != NULL;
}

static bool load_objects(struct heap_part *part, struct record *record)
{
    msgpack_object_bin bytes = record_field(record, 0, MSGPACK_OBJECT_BIN).via.bin;
    bool ok =
        heap_decode_objects(part->loading, &part->decoder, (const uint8_t *)bytes.ptr, bytes.size);
    record->is_malformed |= part->decoder.is_malformed;
    return ok;
}

/* A root may come in several records. */
static bool load_root(struct loader *loader, struct heap_part *part, struct record *record)
{
    struct heap *heap = part->loading;
    struct heap_root root = {record_id(record, 0, ROOT_KINDS), loaded_text(loader, record, 1),
                             loaded_text(loader, record, 2), record_uint(record, 3)};
    const uint64_t key[] = {root.kind, (uintptr_t)root.name, root.address};
    uint32_t id;
    if (!root.name || !root.module || !intern_bytes(&part->root_ids, key, sizeof key, &id) ||
        (id > heap->roots.count && !ARRAY_PUSH(&heap->roots, root)))
        return false;
    msgpack_object_array edges = record_field(record, 4, MSGPACK_OBJECT_ARRAY).via.array;
    for (uint32_t i = 0; i < edges.size; i++) {
        uint64_t edge = record_value(record, &edges.ptr[i], 2 * part->decoder.declared_objects);
        if (!ARRAY_PUSH(&part->root_edges, map_pair(id - 1, (uint32_t)edge)))
            return false;
    }
    record->is_malformed |= heap->roots.count + part->root_edges.count >= MAX_HEAP_NODES / 2;
    return true;
}

/* A sampled object that is not in the graph died in this very collection. */
static bool load_heap_sample(struct loader *loader, struct heap *heap, struct record *record)
{
    uint64_t size_bytes = record_uint(record, 2);
    struct heap_sample sample = {
        heap_find_object(heap, record_uint(record, 0)), loaded_stack(loader, record, 1),
        (double)size_bytes / sampling_chance(size_bytes, record_uint(record, 3)),
        stack_is_selected(loader, record, 1)};
    return sample.object == NO_NODE || ARRAY_PUSH(&heap->samples, sample);
}

static int compare_samples(const void *a, const void *b)
{
    return COMPARE(((const struct heap_sample *)a)->object,
                   ((const struct heap_sample *)b)->object);
}

static bool end_row(struct graph *graph)
{
    return ARRAY_PUSH(&graph->first_edges, (uint32_t)graph->edges.count);
}

static bool add_root_nodes(struct heap_part *part)
{
    struct heap *heap = part->loading;
    const uint64_t *pairs = part->root_edges.items;
    ARRAY_SORT(&part->root_edges, compare_rising_u64);
    bool ok =
        ARRAY_RESERVE(&heap->graph.edges, heap->graph.edges.count + 1) && end_row(&heap->graph);
    for (size_t root = 0, next = 0; ok && root < heap->roots.count; root++) {
        for (; ok && next < part->root_edges.count && pairs[next] >> 32 == root; next++)
            ok = ARRAY_PUSH(&heap->graph.edges, (uint32_t)pairs[next]);
        ok = ok && end_row(&heap->graph);
    }
    for (uint32_t node = heap_object_count(heap); ok && node < heap_entry(heap); node++)
        ok = ARRAY_PUSH(&heap->graph.edges, edge_to(node, false));
    return ok && end_row(&heap->graph);
}

static bool end_snapshot(struct heap_part *part, struct record *record)
{
    struct heap *heap = part->loading;
    part->whole_count += part->is_inside;
    part->is_inside = false;
    if (!heap)
        return true;
    record->is_malformed |= part->decoder.state != EXPECT_GAP ||
                            part->decoder.declared_objects != heap_object_count(heap) ||
                            part->decoder.bytes != heap->marked_bytes;
    if (record->is_malformed)
        return true;
    heap_free(part->chosen);
    part->chosen = NULL;
    ARRAY_SORT(&heap->samples, compare_samples);
    if (!add_root_nodes(part))
        return false;
    part->chosen = heap;
    part->peak_bytes = max_u64(part->peak_bytes, heap->marked_bytes);
    part->loading = NULL;
    stop_loading(part);
    return true;
}

static bool on_record(struct loader *loader, struct record *record)
{
    if (record->type < RECORD_SNAPSHOT || record->type > RECORD_SNAPSHOT_END ||
        !selection_wants_part(loader->selection, PART_HEAP))
        return true;
    struct heap_part *part = loader_part(loader, PART_HEAP, sizeof *part);
    if (!part)
        return false;
    if (record->type == RECORD_SNAPSHOT)
        return begin_snapshot(loader, part, record);
    if (record->type == RECORD_SNAPSHOT_END)
        return end_snapshot(part, record);
    if (!part->loading)
        return true;
    if (record->type == RECORD_HEAP_OBJECTS)
        return load_objects(part, record);
    if (record->type == RECORD_HEAP_ROOT)
        return load_root(loader, part, record);
    return load_heap_sample(loader, part->loading, record);
}

/* Tracing waits until here, since a later snapshot of the file may replace the chosen one. */
static bool on_file_end(struct loader *loader)
{
    struct heap_part *part = loader->profile->parts[PART_HEAP];
    if (!part)
        return true;
    stop_loading(part);
    return !part->chosen || part->chosen->parents || heap_trace(part->chosen);
}

static bool add_doubts(struct profile *profile)
{
    static const struct {
        enum snapshot_gap gap;
        const char *text;
    } doubts[] = {
        {GAP_ROOTS_GUESSED,
         "This libgc is static or binds its own calls, so the snapshot guesses its roots: all "
         "writable data, whole stacks, and the GC_add_roots calls that were seen."},
        {GAP_ROOTS_LOST, "The collector had too many root ranges; the snapshot lacks some."},
        {GAP_MARK_PROCEDURES,
         "Mark procedures could not be run, so their objects were scanned word by word."},
        {GAP_INCREMENTAL, "The collector is incremental, so the snapshot may hold dead objects "
                          "and lack roots; --collect-at-exit gives a full collection."},
    };
    const struct heap_part *part = profile->parts[PART_HEAP];
    const struct heap *heap = profile_heap(profile);
    bool ok = !part || !part->was_cut ||
              profile_warn(profile, "A heap snapshot is cut off, and is left out.");
    for (size_t i = 0; ok && heap && i < COUNT_OF(doubts); i++)
        ok = !(heap->gaps & doubts[i].gap) || profile_warn(profile, "%s", doubts[i].text);
    return ok;
}

static void free_part(void *argument)
{
    struct heap_part *part = argument;
    stop_loading(part);
    heap_free(part->chosen);
    free(part);
}

const struct part_loader heap_loader = {.on_record = on_record,
                                        .on_file_end = on_file_end,
                                        .add_doubts = add_doubts,
                                        .free = free_part};

struct heap *profile_heap(const struct profile *profile)
{
    const struct heap_part *part = profile->parts[PART_HEAP];
    return part ? part->chosen : NULL;
}

uint64_t profile_peak_snapshot_bytes(const struct profile *profile)
{
    const struct heap_part *part = profile->parts[PART_HEAP];
    return part ? part->peak_bytes : 0;
}

size_t profile_snapshot_count(const struct profile *profile)
{
    const struct heap_part *part = profile->parts[PART_HEAP];
    return part ? part->whole_count : 0;
}
