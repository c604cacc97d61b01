#include "analysis/heap/heap.h"

static const struct heap_span *span_of(const struct heap *heap, uint32_t object)
{
    size_t after;
    PARTITION_POINT(after, heap->spans.count, heap->spans.items[after].first_object <= object);
    return &heap->spans.items[after - 1];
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
    graph_free(&heap->graph);
    numbering_free(&heap->dominators);
    free(heap->parents);
    free(heap);
}
