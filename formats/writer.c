#include "formats/writer.h"

#include <errno.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"

enum {
    FLUSH_BYTES = 64 << 10,
    CHECKPOINT_BYTES = 2048,
    MAX_TEXT_BYTES = 16 << 10
};

static int append(void *argument, const char *bytes, size_t size)
{
    struct writer *writer = argument;
    if (!writer->failure && !ARRAY_RESERVE(&writer->buffer, writer->buffer.count + size))
        writer->failure = ENOMEM;
    if (writer->failure || !size)
        return 0;
    /* Most values are one byte, which is not worth a call. */
    if (size == 1)
        writer->buffer.items[writer->buffer.count] = *bytes;
    else
        memcpy(writer->buffer.items + writer->buffer.count, bytes, size);
    writer->buffer.count += size;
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

void write_record(struct writer *writer, unsigned type, size_t field_count)
{
    if (writer->buffer.count >= FLUSH_BYTES)
        writer_flush(writer);
    note_checkpoint(writer);
    write_array(writer, 1 + field_count);
    write_uint(writer, type);
}

void write_numbers(struct writer *writer, unsigned type, const uint64_t *fields, size_t count)
{
    write_record(writer, type, count);
    for (size_t i = 0; i < count; i++)
        write_uint(writer, fields[i]);
}

void write_time(struct writer *writer, uint64_t time_ns)
{
    int64_t time_us = (int64_t)(excess(time_ns, writer->start_ns) / NS_PER_US);
    msgpack_pack_int64(&writer->packer, time_us - writer->time_us);
    writer->time_us = time_us;
}

void write_uint(struct writer *writer, uint64_t value)
{
    msgpack_pack_uint64(&writer->packer, value);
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
