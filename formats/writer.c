#include "formats/writer.h"

#include <errno.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"

enum {
    FLUSH_BYTES = 64 << 10,
    CHECKPOINT_BYTES = 2048,
    MAX_NUMBER_BYTES = 9,
    MAX_TEXT_BYTES = 16 << 10
};

/* Room for `size` more bytes, or NULL after a failure. */
static char *reserve(struct writer *writer, size_t size)
{
    if (!writer->failure && !ARRAY_RESERVE(&writer->buffer, writer->buffer.count + size))
        writer->failure = ENOMEM;
    return writer->failure ? NULL : writer->buffer.items + writer->buffer.count;
}

static int append(void *writer, const char *bytes, size_t size)
{
    char *room = size ? reserve(writer, size) : NULL;
    if (room) {
        memcpy(room, bytes, size);
        ((struct writer *)writer)->buffer.count += size;
    }
    return 0;
}

/* For room that is reserved already. With this known, the compiler packs a number in place. */
static int append_at(void *cursor, const char *bytes, size_t size)
{
    memcpy(*(char **)cursor, bytes, size);
    *(char **)cursor += size;
    return 0;
}

void writer_init(struct writer *writer, int fd, uint64_t start_ns)
{
    *writer = (struct writer){.fd = fd, .start_ns = start_ns};
    msgpack_packer_init(&writer->packer, writer, append);
}

void writer_free(struct writer *writer)
{
    ARRAY_FREE(&writer->buffer);
    ARRAY_FREE(&writer->checkpoints);
}

static void drop_old_checkpoints(struct writer *writer)
{
    const size_t kept = 2;
    if (writer->checkpoints.count <= kept)
        return;
    memmove(writer->checkpoints.items, writer->checkpoints.items + writer->checkpoints.count - kept,
            kept * sizeof *writer->checkpoints.items);
    writer->checkpoints.count = kept;
}

bool writer_flush(struct writer *writer)
{
    for (size_t done = 0; !writer->failure && done < writer->buffer.count;) {
        ssize_t size = write(writer->fd, writer->buffer.items + done, writer->buffer.count - done);
        if (size < 0) {
            writer->failure = errno == EINTR ? 0 : errno;
            continue;
        }
        done += (size_t)size;
        writer->flushed_bytes += (size_t)size;
    }
    writer->buffer.count = 0;
    if (!writer->failure)
        drop_old_checkpoints(writer);
    return !writer->failure;
}

bool writer_step_back(struct writer *writer)
{
    for (; writer->checkpoints.count; writer->checkpoints.count--) {
        struct writer_position last = writer->checkpoints.items[writer->checkpoints.count - 1];
        if (last.offset + CHECKPOINT_BYTES > writer->flushed_bytes)
            continue;
        if (lseek(writer->fd, (off_t)last.offset, SEEK_SET) < 0)
            return false;
        writer->flushed_bytes = last.offset;
        writer->samples = last.samples;
        writer->time_us = last.time_us;
        writer->buffer.count = 0;
        writer->failure = 0;
        return true;
    }
    return false;
}

static void note_checkpoint(struct writer *writer)
{
    struct writer_position here = {writer->flushed_bytes + writer->buffer.count, writer->samples,
                                   writer->time_us};
    size_t count = writer->checkpoints.count;
    if (!writer->failure &&
        (!count || here.offset >= writer->checkpoints.items[count - 1].offset + CHECKPOINT_BYTES))
        (void)ARRAY_PUSH(&writer->checkpoints, here);
}

static int64_t advance_time(struct writer *writer, uint64_t time_ns)
{
    int64_t before_us = writer->time_us;
    writer->time_us = (int64_t)(excess(time_ns, writer->start_ns) / NS_PER_US);
    return writer->time_us - before_us;
}

static void before_record(struct writer *writer)
{
    if (writer->buffer.count >= FLUSH_BYTES)
        writer_flush(writer);
    note_checkpoint(writer);
}

void write_record(struct writer *writer, unsigned type, size_t field_count)
{
    before_record(writer);
    write_array(writer, 1 + field_count);
    write_uint(writer, type);
}

void write_timed_record(struct writer *writer, unsigned type, size_t field_count, uint64_t time_ns)
{
    write_timed_numbers(writer, type, field_count, time_ns, NULL, 0);
}

__attribute__((flatten)) void write_timed_numbers(struct writer *writer, unsigned type,
                                                  size_t field_count, uint64_t time_ns,
                                                  const uint64_t *values, size_t count)
{
    before_record(writer);
    char *cursor = reserve(writer, (3 + count) * MAX_NUMBER_BYTES);
    if (!cursor)
        return;
    msgpack_packer packer = {&cursor, append_at};
    msgpack_pack_array(&packer, 2 + field_count);
    msgpack_pack_uint32(&packer, type);
    msgpack_pack_int64(&packer, advance_time(writer, time_ns));
    for (size_t i = 0; i < count; i++)
        msgpack_pack_uint64(&packer, values[i]);
    writer->buffer.count = (size_t)(cursor - writer->buffer.items);
}

void write_numbers(struct writer *writer, unsigned type, const uint64_t *fields, size_t count)
{
    write_record(writer, type, count);
    write_uints(writer, fields, count);
}

__attribute__((flatten)) void write_uints(struct writer *writer, const uint64_t *values,
                                          size_t count)
{
    char *cursor = reserve(writer, count * MAX_NUMBER_BYTES);
    if (!cursor)
        return;
    msgpack_packer packer = {&cursor, append_at};
    for (size_t i = 0; i < count; i++)
        msgpack_pack_uint64(&packer, values[i]);
    writer->buffer.count = (size_t)(cursor - writer->buffer.items);
}

void write_uint(struct writer *writer, uint64_t value)
{
    write_uints(writer, &value, 1);
}

void write_text(struct writer *writer, const char *text)
{
    char *clean = text_clean(text, strnlen(text, MAX_TEXT_BYTES));
    if (!clean) {
        writer->failure = ENOMEM;
        return;
    }
    msgpack_pack_str(&writer->packer, strlen(clean));
    msgpack_pack_str_body(&writer->packer, clean, strlen(clean));
    free(clean);
}

void write_bytes(struct writer *writer, const void *bytes, size_t size)
{
    msgpack_pack_bin(&writer->packer, size);
    msgpack_pack_bin_body(&writer->packer, bytes, size);
}

void write_array(struct writer *writer, size_t count)
{
    msgpack_pack_array(&writer->packer, count);
}

void write_map(struct writer *writer, size_t count)
{
    msgpack_pack_map(&writer->packer, count);
}

void write_entry(struct writer *writer, const char *key, uint64_t value)
{
    write_text(writer, key);
    write_uint(writer, value);
}
