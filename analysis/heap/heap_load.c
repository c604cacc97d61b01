/* Loads one of a profile's snapshots: the latest, or with --at peak the largest, of the process
 * that has the largest, since the last to end is often a small helper. */

#include "analysis/heap/heap_load.h"
#include "analysis/heap/decode.h"
#include "analysis/heap/root_nodes.h"
#include "analysis/heap/trace.h"
#include "analysis/heap/type_names.h"
#include "analysis/load/samples.h"
#include "base/common.h"

struct heap_part {
    struct heap *chosen;
    ARRAY(struct heap *) firsts; /* of each process, if they are wanted; `chosen` may be one */
    struct type_list types;
    uint64_t peak_bytes; /* of the chosen one's process */
    size_t whole_count;
    bool is_inside, was_cut;
    /* The snapshot being read, unless it is being skipped. */
    struct heap *loading;
    struct object_decoder decoder;
    struct intern_table root_ids;
    bool will_be_chosen, will_be_first;
};

static void stop_loading(struct heap_part *part)
{
    part->was_cut |= part->is_inside;
    part->is_inside = false;
    heap_free(part->loading);
    part->loading = NULL;
    intern_table_free(&part->root_ids);
}

/* The first snapshot of the same process as `heap`, or NULL. */
static struct heap **first_like(const struct profile *profile, const struct heap_part *part,
                                const struct heap *heap)
{
    const struct process *processes = profile->processes.items;
    ARRAY_EACH(first, &part->firsts)
        if (processes[(*first)->process].pid == processes[heap->process].pid)
            return first;
    return NULL;
}

/* Frees a snapshot unless the part still has a use for it. */
static void release(struct heap_part *part, struct heap *heap)
{
    ARRAY_EACH(first, &part->firsts)
        if (*first == heap)
            return;
    if (heap != part->chosen)
        heap_free(heap);
}

static bool is_first(const struct loader *loader, const struct heap_part *part,
                     const struct heap *heap)
{
    struct heap **first = first_like(loader->profile, part, heap);
    return loader->selection->keeps_first_snapshot && (!first || heap->time_ns < (*first)->time_ns);
}

static bool is_preferred(const struct loader *loader, struct heap_part *part,
                         const struct heap *heap)
{
    const struct process *processes = loader->profile->processes.items;
    const struct heap *chosen = part->chosen;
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
    if (record->is_malformed ||
        !selection_has_process(loader->selection, loader->profile, heap.process) ||
        !selection_has_time(loader->selection, heap.time_ns - loader->time_offset_ns))
        return true;
    part->will_be_chosen = is_preferred(loader, part, &heap);
    part->will_be_first = is_first(loader, part, &heap);
    if (!part->will_be_chosen && !part->will_be_first)
        return true;
    part->loading = malloc(sizeof heap);
    if (part->loading)
        *part->loading = heap;
    return part->loading != NULL;
}

static bool load_objects(struct heap_part *part, struct record *record)
{
    msgpack_object_bin bytes = record_field(record, 0, MSGPACK_OBJECT_BIN).via.bin;
    bool ok = (record->type == RECORD_HEAP_OBJECTS ? heap_decode_objects : heap_decode_types)(
        part->loading, &part->decoder, (const uint8_t *)bytes.ptr, bytes.size);
    record->is_malformed |= part->decoder.is_malformed;
    return ok;
}

static bool load_type_name(struct loader *loader, struct heap *heap, struct record *record)
{
    struct recorded_type type = {.name = loaded_text(loader, record, 0)};
    record->is_malformed |= heap->recorded_types.count == MAX_HEAP_TYPES;
    return type.name && ARRAY_PUSH(&heap->recorded_types, type);
}

static struct heap_root read_root(struct loader *loader, struct record *record)
{
    struct heap_root root = {.kind = record_id(record, 0, ROOT_KINDS),
                             .name = loaded_text(loader, record, 1),
                             .module = loaded_text(loader, record, 2),
                             .address = record_uint(record, 3),
                             .word = ""};
    if (record->field_count > 5) {
        root.word = loaded_text(loader, record, 5);
        root.count = record_id(record, 6, UINT32_MAX);
        root.is_slot = record_uint(record, 7);
        root.stack = loaded_stack(loader, record, 8);
    }
    if (root.word && !*root.word && (root.kind == ROOT_VARIABLE || root_is_parked(&root)))
        root.word =
            intern_copy(&loader->profile->text, root.kind == ROOT_STACK ? "stack" : "variable");
    return root;
}

/* A root may come in several records. */
static bool load_root(struct loader *loader, struct heap_part *part, struct record *record)
{
    struct heap *heap = part->loading;
    struct heap_root root = read_root(loader, record);
    const uint64_t key[] = {root.kind,    (uintptr_t)root.name, (uintptr_t)root.word,
                            root.address, root.is_slot,         root.stack};
    uint32_t id;
    if (!root.name || !root.module || !root.word ||
        !intern_bytes(&part->root_ids, key, sizeof key, &id))
        return false;
    if (id <= heap->roots.count)
        heap->roots.items[id - 1].count += root.count;
    else if (!ARRAY_PUSH(&heap->roots, root))
        return false;
    msgpack_object_array edges = record_field(record, 4, MSGPACK_OBJECT_ARRAY).via.array;
    for (uint32_t i = 0; i < edges.size; i++) {
        uint64_t edge = record_value(record, &edges.ptr[i], 2 * part->decoder.declared_objects);
        if (!ARRAY_PUSH(&heap->root_edges, map_pair(id - 1, (uint32_t)edge)))
            return false;
    }
    record->is_malformed |= heap->roots.count + heap->root_edges.count >= MAX_HEAP_NODES / 2;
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

static bool is_whole(const struct heap *heap, const struct object_decoder *decoder)
{
    return decoder->state == EXPECT_GAP && decoder->declared_objects == heap_object_count(heap) &&
           decoder->bytes == heap->marked_bytes &&
           decoder->last_type <= heap->recorded_types.count &&
           (!heap->object_types.count || heap->object_types.count == heap_object_count(heap));
}

/* Puts `heap` in the place of the snapshot at `place`, if there is one. */
static void replace(struct heap_part *part, struct heap **place, struct heap *heap)
{
    struct heap *old = *place;
    *place = heap;
    release(part, old);
}

static bool end_snapshot(struct loader *loader, struct heap_part *part, struct record *record)
{
    struct heap *heap = part->loading;
    part->whole_count += part->is_inside;
    part->is_inside = false;
    record->is_malformed |= heap && !is_whole(heap, &part->decoder);
    if (!heap || record->is_malformed)
        return true;
    ARRAY_SORT(&heap->samples, compare_samples);
    struct heap **first = first_like(loader->profile, part, heap);
    if (part->will_be_first && first)
        replace(part, first, heap);
    else if (part->will_be_first && !ARRAY_PUSH(&part->firsts, heap))
        return false;
    if (part->will_be_chosen) {
        replace(part, &part->chosen, heap);
        part->peak_bytes = max_u64(part->peak_bytes, heap->marked_bytes);
    }
    part->loading = NULL;
    stop_loading(part);
    return true;
}

static bool on_record(struct loader *loader, struct record *record)
{
    if (record->type < RECORD_SNAPSHOT || record->type > RECORD_HEAP_TYPE_NAME ||
        !selection_wants_part(loader->selection, PART_HEAP))
        return true;
    struct heap_part *part = loader_part(loader, PART_HEAP, sizeof *part);
    if (!part)
        return false;
    if (record->type == RECORD_SNAPSHOT)
        return begin_snapshot(loader, part, record);
    if (record->type == RECORD_SNAPSHOT_END)
        return end_snapshot(loader, part, record);
    if (!part->loading)
        return true;
    if (record->type == RECORD_HEAP_OBJECTS || record->type == RECORD_HEAP_TYPES)
        return load_objects(part, record);
    if (record->type == RECORD_HEAP_TYPE_NAME)
        return load_type_name(loader, part->loading, record);
    if (record->type == RECORD_HEAP_ROOT)
        return load_root(loader, part, record);
    return load_heap_sample(loader, part->loading, record);
}

/* Samples have types too, so the part is there even without a snapshot. */
static bool on_file_end(struct loader *loader)
{
    if (!selection_wants_part(loader->selection, PART_HEAP))
        return true;
    struct heap_part *part = loader_part(loader, PART_HEAP, sizeof *part);
    if (part)
        stop_loading(part);
    return part != NULL;
}

static bool finish_heap(struct profile *profile, struct heap_part *part, struct heap *heap)
{
    if (!heap)
        return true;
    heap->profile = profile;
    return heap_add_root_nodes(heap) && heap_trace(heap) &&
           heap_settle_types(heap, &part->types, profile);
}

static bool on_finish(struct profile *profile)
{
    struct heap_part *part = profile->parts[PART_HEAP];
    return !part || (finish_heap(profile, part, part->chosen) &&
                     finish_heap(profile, part, profile_first_heap(profile)) &&
                     types_name(&part->types, profile, part->chosen));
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
        {GAP_ROOTS_UNSEEN, "This build of the collector marks from some roots unseen, so the "
                           "snapshot lacks them; use a shared libgc that gcc built."},
        {GAP_ROOTS_LOST, "The collector had too many root ranges; the snapshot lacks some."},
        {GAP_MARK_PROCEDURES,
         "Mark procedures could not be run, so their objects were scanned word by word."},
        {GAP_INCREMENTAL, "The collector is incremental, so the snapshot may hold dead objects "
                          "and lack roots; --collect-at-exit gives a full collection."},
        {GAP_TYPES_LOST, "The program has too many types; the snapshot knows some only by size."},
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
    replace(part, &part->chosen, NULL);
    ARRAY_EACH(first, &part->firsts)
        heap_free(*first);
    ARRAY_FREE(&part->firsts);
    type_list_free(&part->types);
    free(part);
}

const struct part_loader heap_loader = {.on_record = on_record,
                                        .on_file_end = on_file_end,
                                        .on_finish = on_finish,
                                        .add_doubts = add_doubts,
                                        .free = free_part};

struct heap *profile_heap(const struct profile *profile)
{
    const struct heap_part *part = profile->parts[PART_HEAP];
    return part ? part->chosen : NULL;
}

struct heap *profile_first_heap(const struct profile *profile)
{
    const struct heap_part *part = profile->parts[PART_HEAP];
    struct heap **first = part && part->chosen ? first_like(profile, part, part->chosen) : NULL;
    return first && *first != part->chosen ? *first : NULL;
}

const struct type_list *profile_types(const struct profile *profile)
{
    const struct heap_part *part = profile->parts[PART_HEAP];
    return &part->types;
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
