/* Reads the records of a file that may be foreign, corrupt, cut off, gzipped or still growing, in
 * bounded memory. */
#ifndef FORMATS_READER_H
#define FORMATS_READER_H

#include <msgpack.h>
#include <zlib.h>

#include "base/array.h"
#include "base/error.h"
#include "formats/record_fields.h"
#include "formats/schema.h"

struct reader {
    gzFile file;
    const char *name;
    ARRAY(char) buffer;
    size_t consumed;
    uint64_t offset; /* of the next record in the file */
    int64_t time_us;
    msgpack_zone zone;
    bool has_zone;
    bool was_cut; /* the file ended inside a record */
};

/* Valid until the next read. Asking for a field that is missing, of the wrong type or out of range
 * gives 0 or an empty value and sets `is_malformed`, so a caller can read them all and
 * check once. */
struct record {
    uint64_t type;
    const struct record_schema *schema; /* NULL for an unknown type */
    uint64_t offset;
    uint64_t time_ns; /* of the latest record that had a time */
    const msgpack_object *fields;
    uint32_t field_count;
    bool is_malformed;
};

enum read_status {
    READ_FAILED,
    READ_RECORD,
    READ_END,
};

/* Borrows `fd` and `name`, and reads the header: a map, valid until the next read. Call reader_free
 * whatever the result. */
bool reader_start(struct reader *reader, int fd, const char *name, msgpack_object *header,
                  struct error *error);
enum read_status reader_next(struct reader *reader, struct record *record, struct error *error);
void reader_free(struct reader *reader);

/* Opens a profile for reading, or returns -1. */
int reader_open_file(const char *path, struct error *error);
/* Always false. */
bool reader_refuse(const struct reader *reader, uint64_t offset, const char *reason,
                   struct error *error);

uint64_t record_value(struct record *record, const msgpack_object *value, uint64_t limit);
uint64_t record_uint(struct record *record, uint32_t index);
/* Of a field in microseconds. */
uint64_t record_time_ns(struct record *record, uint32_t index);
/* An unsigned field below `limit`. */
uint32_t record_id(struct record *record, uint32_t index, size_t limit);
/* A field of the given type; a zeroed one when it is not. */
msgpack_object record_field(struct record *record, uint32_t index, msgpack_object_type type);

bool object_is_text(const msgpack_object *object, const char *text);
/* The value under `key`, or nil. */
msgpack_object object_lookup(msgpack_object map, const char *key);
/* The unsigned value under `key`, or 0. */
uint64_t object_uint(msgpack_object map, const char *key);

#endif
