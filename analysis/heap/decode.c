/* Reads the stream of objects: for each, the gap before it, its size, its edges and a 0. */
#include "analysis/heap/decode.h"

static const uint64_t address_limit = UINT64_C(1) << 57;

static bool add_object(struct heap *heap, struct object_decoder *decoder, uint64_t size)
{
    struct heap_span *span = &decoder->span;
    if (span->object_bytes != size || decoder->address - span->address > UINT16_MAX) {
        *span = (struct heap_span){decoder->address, size, heap_object_count(heap), 0};
        if (!ARRAY_PUSH(&heap->spans, *span))
            return false;
    }
    uint16_t offset = (uint16_t)(decoder->address - span->address);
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

/* Reads a number of up to four bytes without a branch on its length, which no processor can guess.
 * Returns that length, or 0 for a longer number. */
static unsigned read_short_number(const uint8_t *bytes, uint64_t *value)
{
    uint32_t word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    uint32_t ends = ~word & 0x80808080;
    if (!ends)
        return 0;
    word &= ends ^ (ends - 1);
    *value =
        (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000) | (word >> 3 & 0xfe00000);
    return (unsigned)__builtin_ctz(ends) / 8 + 1;
}

/* Returns the number's length, or 0 when it is cut off or too long. */
static unsigned read_number(const uint8_t *bytes, size_t size, uint64_t *value)
{
    if (bytes[0] < 0x80) {
        *value = bytes[0];
        return 1;
    }
    unsigned length = size >= 4 ? read_short_number(bytes, value) : 0;
    if (length)
        return length;
    for (*value = 0; length < size && length < VARINT_MAX_BYTES; length++) {
        *value |= (uint64_t)(bytes[length] & 0x7f) << 7 * length;
        if (bytes[length] < 0x80)
            return length + 1;
    }
    return 0;
}

bool heap_decode_objects(struct heap *heap, struct object_decoder *decoder, const uint8_t *bytes,
                         size_t size)
{
    for (size_t done = 0; done < size && !decoder->is_malformed;) {
        uint64_t value;
        unsigned length = read_number(bytes + done, size - done, &value);
        decoder->is_malformed = !length;
        if (length && !take_value(heap, decoder, value))
            return false;
        done += length;
    }
    return true;
}

/* Each is twice the type, plus 1 if a number of objects follows. */
bool heap_decode_types(struct heap *heap, struct object_decoder *decoder, const uint8_t *bytes,
                       size_t size)
{
    if (!ARRAY_RESERVE(&heap->object_types, heap_object_count(heap)))
        return false;
    for (size_t done = 0; done < size && !decoder->is_malformed;) {
        uint64_t code = 0, run = 1;
        unsigned length = read_number(bytes + done, size - done, &code);
        done += length;
        if (length && code % 2)
            done += length = done < size ? read_number(bytes + done, size - done, &run) : 0;
        decoder->is_malformed = !length || code / 2 > MAX_HEAP_TYPES ||
                                run > heap_object_count(heap) - heap->object_types.count;
        decoder->last_type = code / 2 > decoder->last_type ? code / 2 : decoder->last_type;
        for (; !decoder->is_malformed && run; run--)
            heap->object_types.items[heap->object_types.count++] = (uint16_t)(code / 2);
    }
    return true;
}
