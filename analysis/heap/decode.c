/* Reads the stream of objects: for each, the gap before it, its size, its edges and a 0. */
#include "analysis/heap/decode.h"

static const uint64_t address_limit = UINT64_C(1) << 57;

static bool add_object(struct heap *heap, struct object_decoder *decoder, uint64_t size)
{
    struct heap_span *span = &decoder->span;
    if (span->object_bytes != size || decoder->address - span->address > UINT32_MAX) {
        *span = (struct heap_span){decoder->address, size, heap_object_count(heap)};
        if (!ARRAY_PUSH(&heap->spans, *span))
            return false;
    }
    uint32_t offset = (uint32_t)(decoder->address - span->address);
    decoder->address += size;
    decoder->bytes += size;
    return ARRAY_PUSH(&heap->offsets, offset) &&
           ARRAY_PUSH(&heap->graph.first_edges, (uint32_t)heap->graph.edges.count);
}

static bool take_value(struct heap *heap, struct object_decoder *decoder, uint64_t value)
{
    switch (decoder->state) {
    case EXPECT_GAP:
        decoder->address += value;
        decoder->is_malformed = value >= address_limit || decoder->address >= address_limit ||
                                heap_object_count(heap) == decoder->declared_objects;
        decoder->state = EXPECT_SIZE;
        return true;
    case EXPECT_SIZE:
        decoder->is_malformed = !value || value >= address_limit;
        decoder->state = EXPECT_EDGE;
        return decoder->is_malformed || add_object(heap, decoder, value);
    case EXPECT_EDGE:
        break;
    }
    if (!value) {
        decoder->state = EXPECT_GAP;
        return true;
    }
    uint64_t edge = edge_decode(heap_object_count(heap) - 1, value);
    decoder->is_malformed =
        edge / 2 >= decoder->declared_objects || heap->graph.edges.count >= MAX_HEAP_NODES;
    return ARRAY_PUSH(&heap->graph.edges, (uint32_t)edge);
}

bool heap_decode_objects(struct heap *heap, struct object_decoder *decoder, const uint8_t *bytes,
                         size_t size)
{
    uint64_t value = 0;
    unsigned shift = 0;
    for (size_t i = 0; i < size && shift < 64 && !decoder->is_malformed; i++) {
        value |= (uint64_t)(bytes[i] & 0x7f) << shift;
        shift += 7;
        if (bytes[i] & 0x80)
            continue;
        if (!take_value(heap, decoder, value))
            return false;
        value = shift = 0;
    }
    decoder->is_malformed |= shift != 0;
    return true;
}
