#include "formats/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/common.h"
#include "formats/framing.h"

enum {
    READ_BYTES = 256 << 10
};

static const int64_t max_time_us = INT64_C(1) << 52;

int reader_open_file(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_format(error, "cannot open %s: %s; check the path, or record it with rt-record", path,
                     strerror(errno));
    return fd;
}

bool reader_refuse(const struct reader *reader, uint64_t offset, const char *reason,
                   struct error *error)
{
    return FAIL(error,
                "%s is corrupt at byte %" PRIu64 ": %s; `%shead -c %" PRIu64
                "` keeps the part before it",
                reader->name, offset, reason, gzdirect(reader->file) ? "" : "zcat | ", offset);
}

static enum read_status read_more(struct reader *reader, struct error *error)
{
    size_t kept = reader->buffer.count - reader->consumed;
    if (kept)
        memmove(reader->buffer.items, reader->buffer.items + reader->consumed, kept);
    reader->buffer.count = kept;
    reader->consumed = 0;
    if (!ARRAY_RESERVE(&reader->buffer, kept + READ_BYTES))
        return FAIL_NO_MEMORY(error);
    int size, status;
    do {
        gzclearerr(reader->file);
        size = gzread(reader->file, reader->buffer.items + kept, READ_BYTES);
        gzerror(reader->file, &status);
    } while (size < 0 && status == Z_ERRNO && errno == EINTR);
    if (size < 0 && status == Z_DATA_ERROR)
        return FAIL(error, "cannot read %s: its gzip data is corrupt; copy the file again",
                    reader->name);
    if (size < 0)
        return FAIL(error, "cannot read %s: %s; name a profile file", reader->name,
                    strerror(errno));
    reader->buffer.count += (size_t)size;
    reader->was_cut = size == 0 && kept > 0;
    return size ? READ_RECORD : READ_END;
}

static enum read_status read_object(struct reader *reader, msgpack_object *object,
                                    struct error *error)
{
    static const char *const reasons[] = {[FRAMING_INVALID] = "not msgpack",
                                          [FRAMING_TOO_LARGE] =
                                              "a record claims more than 4 MiB or a million values",
                                          [FRAMING_TOO_DEEP] = "a record nests more than 8 deep"};
    size_t size = 0;
    for (;;) {
        size_t available = reader->buffer.count - reader->consumed;
        enum framing framing =
            available ? frame_object(reader->buffer.items + reader->consumed, available, &size)
                      : FRAMING_PARTIAL;
        if (framing == FRAMING_WHOLE)
            break;
        if (framing != FRAMING_PARTIAL)
            return reader_refuse(reader, reader->offset, reasons[framing], error);
        enum read_status status = read_more(reader, error);
        if (status != READ_RECORD)
            return status;
    }
    msgpack_zone_clear(&reader->zone);
    if (msgpack_unpack(reader->buffer.items + reader->consumed, size, NULL, &reader->zone,
                       object) != MSGPACK_UNPACK_SUCCESS)
        return FAIL_NO_MEMORY(error);
    reader->consumed += size;
    reader->offset += size;
    return READ_RECORD;
}

static bool refuse_header(const struct reader *reader, struct error *error)
{
    static const char start[] = "\xa5magic\xa6" FORMAT_MAGIC;
    size_t size = reader->buffer.count;
    if (size == 0)
        return FAIL(error, "%s is empty; record a profile with rt-record", reader->name);
    if (reader->was_cut &&
        memcmp(reader->buffer.items + 1, start, min_u64(size - 1, strlen(start))) == 0)
        return FAIL(error, "%s is cut off inside its header; record it again", reader->name);
    return FAIL(error, "%s is not an rtprof profile; record one with rt-record", reader->name);
}

bool reader_start(struct reader *reader, int fd, const char *name, msgpack_object *header,
                  struct error *error)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    *reader = (struct reader){.file = gzdopen(copy, "r"), .name = name};
    if (!reader->file) {
        error_format(error, "cannot read %s: %s", name, strerror(errno));
        if (copy >= 0)
            close(copy);
        return false;
    }
    reader->has_zone = msgpack_zone_init(&reader->zone, MSGPACK_ZONE_CHUNK_SIZE);
    if (!reader->has_zone)
        return FAIL_NO_MEMORY(error);
    if (read_more(reader, error) == READ_FAILED)
        return false;
    if (read_object(reader, header, error) != READ_RECORD)
        return refuse_header(reader, error);
    msgpack_object magic = object_lookup(*header, "magic");
    uint64_t version = object_uint(*header, "version");
    if (!object_is_text(&magic, FORMAT_MAGIC) || version == 0)
        return refuse_header(reader, error);
    if (version > FORMAT_VERSION)
        return FAIL(error,
                    "%s has format version %" PRIu64 ", newer than this release's %d; "
                    "upgrade rtprof",
                    name, version, FORMAT_VERSION);
    return true;
}

static bool advance_time(struct reader *reader, const struct record *record)
{
    if (!record->schema || strncmp(record->schema->fields, "dt ", 3) != 0)
        return true;
    if (!record->field_count || (record->fields[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER &&
                                 record->fields[0].type != MSGPACK_OBJECT_NEGATIVE_INTEGER))
        return false;
    return !__builtin_add_overflow(reader->time_us, record->fields[0].via.i64, &reader->time_us) &&
           reader->time_us >= 0 && reader->time_us < max_time_us;
}

enum read_status reader_next(struct reader *reader, struct record *record, struct error *error)
{
    msgpack_object object;
    uint64_t offset = reader->offset;
    enum read_status status = read_object(reader, &object, error);
    if (status != READ_RECORD)
        return status;
    const msgpack_object_array *array = &object.via.array;
    if (object.type != MSGPACK_OBJECT_ARRAY || array->size == 0 ||
        array->ptr[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER)
        return reader_refuse(reader, offset, "not a record", error);
    *record = (struct record){.type = array->ptr[0].via.u64,
                              .schema = record_schema_find(array->ptr[0].via.u64),
                              .offset = offset,
                              .fields = array->ptr + 1,
                              .field_count = array->size - 1};
    if (!advance_time(reader, record))
        return reader_refuse(reader, offset, "a record's time is out of range", error);
    record->time_ns = (uint64_t)reader->time_us * NS_PER_US;
    return READ_RECORD;
}

void reader_free(struct reader *reader)
{
    ARRAY_FREE(&reader->buffer);
    if (reader->has_zone)
        msgpack_zone_destroy(&reader->zone);
    reader->has_zone = false;
    gzclose(reader->file);
    reader->file = NULL;
}

uint64_t record_value(struct record *record, const msgpack_object *value, uint64_t limit)
{
    if (value && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 < limit)
        return value->via.u64;
    record->is_malformed = true;
    return 0;
}

uint64_t record_uint(struct record *record, uint32_t index)
{
    return record_field(record, index, MSGPACK_OBJECT_POSITIVE_INTEGER).via.u64;
}

uint64_t record_time_ns(struct record *record, uint32_t index)
{
    const msgpack_object *value = index < record->field_count ? &record->fields[index] : NULL;
    return record_value(record, value, (UINT64_C(1) << 62) / NS_PER_US) * NS_PER_US;
}

uint32_t record_id(struct record *record, uint32_t index, size_t limit)
{
    const msgpack_object *value = index < record->field_count ? &record->fields[index] : NULL;
    return (uint32_t)record_value(record, value, min_u64(limit, UINT32_MAX));
}

msgpack_object record_field(struct record *record, uint32_t index, msgpack_object_type type)
{
    if (index < record->field_count && record->fields[index].type == type)
        return record->fields[index];
    record->is_malformed = true;
    msgpack_object empty;
    memset(&empty, 0, sizeof empty);
    return empty;
}

bool object_is_text(const msgpack_object *object, const char *text)
{
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(text) &&
           memcmp(object->via.str.ptr, text, object->via.str.size) == 0;
}

msgpack_object object_lookup(msgpack_object map, const char *key)
{
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (object_is_text(&map.via.map.ptr[i].key, key))
            return map.via.map.ptr[i].val;
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

uint64_t object_uint(msgpack_object map, const char *key)
{
    msgpack_object value = object_lookup(map, key);
    return value.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value.via.u64 : 0;
}
