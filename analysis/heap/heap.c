#include "analysis/heap/heap.h"

enum {
    /* As from a hash table to its header, its buckets and a chain of entries. */
    MAX_DATA_LAYERS = 8
};

static const struct heap_span *span_of(const struct heap *heap, uint32_t object)
{
    size_t after;
    PARTITION_POINT(after, heap->spans.count, heap->spans.items[after].first_object <= object);
    return &heap->spans.items[after - 1];
}

uint32_t heap_type_in(const struct heap *heap, const struct heap_span *span, uint32_t object)
{
    const uint16_t *recorded = heap->object_types.items;
    if (heap->is_collectors[object / 8] >> object % 8 & 1)
        return heap->collector_type;
    if (!heap->object_types.count)
        return span->size_type;
    if (recorded[object])
        return heap->recorded_types.items[recorded[object] - 1].type;
    for (int layer = 0; layer < MAX_DATA_LAYERS; layer++) {
        object = heap_parent(heap, object);
        if (object >= heap_object_count(heap))
            break;
        if (recorded[object])
            return heap->recorded_types.items[recorded[object] - 1].data;
    }
    return span->size_type;
}

uint32_t heap_type_of(const struct heap *heap, uint32_t object)
{
    return heap_type_in(heap, span_of(heap, object), object);
}

uint64_t heap_object_bytes(const struct heap *heap, uint32_t object)
{
    return span_of(heap, object)->object_bytes;
}

uint64_t heap_object_address(const struct heap *heap, uint32_t object)
{
    return span_of(heap, object)->address + heap->offsets.items[object];
}

uint32_t heap_find_object(const struct heap *heap, uint64_t address)
{
    size_t after, index;
    PARTITION_POINT(after, heap->spans.count, heap->spans.items[after].address <= address);
    if (!after)
        return NO_NODE;
    const struct heap_span *span = &heap->spans.items[after - 1];
    const uint16_t *offsets = heap->offsets.items + span->first_object;
    size_t count = heap_span_end(heap, span) - span->first_object;
    PARTITION_POINT(index, count, offsets[index] < address - span->address);
    return index < count && offsets[index] == address - span->address
               ? span->first_object + (uint32_t)index
               : NO_NODE;
}

const struct heap_sample *heap_find_sample(const struct heap *heap, uint32_t object)
{
    const struct heap_sample *samples = heap->samples.items;
    size_t index;
    PARTITION_POINT(index, heap->samples.count, samples[index].object < object);
    return index < heap->samples.count && samples[index].object == object ? &samples[index] : NULL;
}

void heap_free(struct heap *heap)
{
    if (!heap)
        return;
    ARRAY_FREE(&heap->spans);
    ARRAY_FREE(&heap->offsets);
    ARRAY_FREE(&heap->roots);
    ARRAY_FREE(&heap->samples);
    ARRAY_FREE(&heap->root_edges);
    ARRAY_FREE(&heap->recorded_types);
    ARRAY_FREE(&heap->object_types);
    graph_free(&heap->graph);
    numbering_free(&heap->dominators);
    free(heap->parents);
    free(heap->is_collectors);
    free(heap);
}
