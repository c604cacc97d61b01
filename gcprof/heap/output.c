#include "gcprof/heap/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct buffer {
    struct transfer_entry entry;
    uint8_t bytes[MAX_ENTRY_BYTES];
};

static struct {
    int fd;
    off_t offset;
    struct buffer *buffer;
    uint32_t object;
    uintptr_t previous_end;
    int64_t previous_edge;
} output;

static _Noreturn void end_with(const struct transfer_header *header)
{
    _exit(pwrite(output.fd, header, sizeof *header, 0) != sizeof *header);
}

void output_fail(int failure)
{
    /* What was written is of no use, and its memory may be needed. */
    (void)!ftruncate(output.fd, 0);
    end_with(&(struct transfer_header){.failure = (uint64_t)failure});
}

void *child_map(size_t size)
{
    void *memory = agent_map(size);
    if (!memory)
        output_fail(ENOMEM);
    return memory;
}

void output_open(int fd)
{
    output.fd = fd;
    output.offset = sizeof(struct transfer_header);
    output.buffer = child_map(sizeof *output.buffer);
}

/* Leaves a root's description in place, for its next pointers. */
static void flush(void)
{
    struct transfer_entry *entry = &output.buffer->entry;
    uint32_t empty = entry->type == RECORD_HEAP_ROOT ? sizeof(struct transfer_root) : 0;
    size_t total = entry->size > empty ? sizeof *entry + entry->size : 0;
    for (size_t done = 0; done < total;) {
        ssize_t size = pwrite(output.fd, (char *)entry + done, total - done, output.offset);
        if (size <= 0)
            output_fail(size ? errno : ENOSPC);
        done += (size_t)size;
        output.offset += size;
    }
    entry->size = empty;
    if (total && empty)
        ((struct transfer_root *)output.buffer->bytes)->count = 0;
}

static void begin_entry(uint32_t type, const void *bytes, size_t size)
{
    flush();
    output.buffer->entry = (struct transfer_entry){type, (uint32_t)size};
    memcpy(output.buffer->bytes, bytes, size);
}

static void put_varint(uint64_t value)
{
    struct buffer *buffer = output.buffer;
    if (buffer->entry.size + VARINT_MAX_BYTES > MAX_ENTRY_BYTES)
        flush();
    for (; value >= 0x80; value >>= 7)
        buffer->bytes[buffer->entry.size++] = (uint8_t)(value | 0x80);
    buffer->bytes[buffer->entry.size++] = (uint8_t)value;
}

void output_begin_object(const struct object *object)
{
    if (!object->number)
        begin_entry(RECORD_HEAP_OBJECTS, "", 0);
    put_varint(object->address - output.previous_end);
    put_varint(object->block->object_bytes);
    output.object = object->number;
    output.previous_end = object->address + object->block->object_bytes;
    output.previous_edge = NO_EDGE;
}

void output_edge(uint32_t edge)
{
    if (edge != output.previous_edge && edge_target(edge) != output.object)
        put_varint(edge_encode(output.object, edge));
    output.previous_edge = edge;
}

void output_end_object(void)
{
    put_varint(0);
}

void output_type_run(uint32_t type, uint32_t objects)
{
    if (output.buffer->entry.type != RECORD_HEAP_TYPES ||
        output.buffer->entry.size + 2 * VARINT_MAX_BYTES > MAX_ENTRY_BYTES)
        begin_entry(RECORD_HEAP_TYPES, "", 0);
    put_varint(type << 1 | (objects > 1));
    if (objects > 1)
        put_varint(objects);
}

void output_type_name(const char *name)
{
    begin_entry(RECORD_HEAP_TYPE_NAME, name, strlen(name));
}

void output_frames(const uint64_t *frames, size_t count)
{
    begin_entry(ENTRY_FRAMES, frames, count * sizeof *frames);
}

void output_begin_root(const struct transfer_root *root)
{
    begin_entry(RECORD_HEAP_ROOT, root, sizeof *root);
}

void output_root_pointer(uintptr_t slot, uint32_t edge)
{
    struct transfer_pointer pointer = {slot, edge};
    struct buffer *buffer = output.buffer;
    if (buffer->entry.size + sizeof pointer > MAX_ENTRY_BYTES)
        flush();
    memcpy(buffer->bytes + buffer->entry.size, &pointer, sizeof pointer);
    buffer->entry.size += sizeof pointer;
}

void output_close(const struct transfer_header *header)
{
    flush();
    end_with(header);
}
