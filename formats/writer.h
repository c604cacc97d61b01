/* Writes records to a file. The first failure sticks and later writes are dropped, so callers check
 * once. The writer remembers where recent records began, so that on a full disk it can give some up
 * to make room for the end record. */
#ifndef FORMATS_WRITER_H
#define FORMATS_WRITER_H

#include <msgpack.h>

#include "base/array.h"
#include "formats/schema.h"

struct writer_position {
    uint64_t offset;
    uint64_t samples;
    int64_t time_us;
};

struct writer {
    int fd;
    int failure; /* an errno value, or 0 */
    msgpack_packer packer;
    ARRAY(char) buffer;
    uint64_t flushed_bytes;
    uint64_t samples; /* the caller counts them; stepping back takes them off again */
    int64_t time_us;
    uint64_t start_ns;
    ARRAY(struct writer_position) checkpoints;
};

/* Borrows `fd`. Times are written relative to `start_ns`. The writer must not move afterwards. */
void writer_init(struct writer *writer, int fd, uint64_t start_ns);
void writer_free(struct writer *writer);
/* False when this or any earlier write failed. */
bool writer_flush(struct writer *writer);
/* After a failure: drops the last few kilobytes of records and clears the failure. */
bool writer_step_back(struct writer *writer);

/* Begins a record; exactly `field_count` values must follow. */
void write_record(struct writer *writer, unsigned type, size_t field_count);
/* The same for a record whose first field is a time; `field_count` is without it. */
void write_timed_record(struct writer *writer, unsigned type, size_t field_count, uint64_t time_ns);
/* The same, and `count` of those fields, in one go. */
void write_timed_numbers(struct writer *writer, unsigned type, size_t field_count, uint64_t time_ns,
                         const uint64_t *values, size_t count);
/* A whole record of unsigned fields. */
void write_numbers(struct writer *writer, unsigned type, const uint64_t *fields, size_t count);

void write_uint(struct writer *writer, uint64_t value);
void write_uints(struct writer *writer, const uint64_t *values, size_t count);
/* Cleaned (base/text.h), since strict msgpack readers refuse invalid UTF-8. */
void write_text(struct writer *writer, const char *text);
void write_bytes(struct writer *writer, const void *bytes, size_t size);
void write_array(struct writer *writer, size_t count);
void write_map(struct writer *writer, size_t count);
void write_entry(struct writer *writer, const char *key, uint64_t value);

#endif
