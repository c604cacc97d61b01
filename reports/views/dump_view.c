/* Every record of the files, as one JSON object a line. */
#include <string.h>
#include <unistd.h>

#include "formats/reader.h"
#include "reports/common/report.h"

static void dump_bytes(struct json *json, const char *key, msgpack_object_bin bytes)
{
    json_open_object(json, key);
    json_uint(json, "binary_bytes", bytes.size);
    json_close_object(json);
}

static void dump_value(struct json *json, const char *key, const msgpack_object *value);

static void dump_members(struct json *json, msgpack_object_map map)
{
    for (uint32_t i = 0; i < map.size; i++) {
        const msgpack_object *key = &map.ptr[i].key;
        char name[128] = "";
        if (key->type == MSGPACK_OBJECT_STR)
            snprintf(name, sizeof name, "%.*s", (int)key->via.str.size, key->via.str.ptr);
        dump_value(json, name, &map.ptr[i].val);
    }
}

/* The reader limits the nesting. */
static void dump_value(struct json *json, const char *key, const msgpack_object *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        json_bool(json, key, value->via.boolean);
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        json_uint(json, key, value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        json_int(json, key, value->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        json_number(json, key, value->via.f64);
        break;
    case MSGPACK_OBJECT_STR:
        json_sized_text(json, key, value->via.str.ptr, value->via.str.size);
        break;
    case MSGPACK_OBJECT_BIN:
        dump_bytes(json, key, value->via.bin);
        break;
    case MSGPACK_OBJECT_ARRAY:
        json_open_array(json, key);
        for (uint32_t i = 0; i < value->via.array.size; i++)
            dump_value(json, NULL, &value->via.array.ptr[i]);
        json_close_array(json);
        break;
    case MSGPACK_OBJECT_MAP:
        json_open_object(json, key);
        dump_members(json, value->via.map);
        json_close_object(json);
        break;
    default:
        json_null(json, key);
    }
}

static void dump_record(struct json *json, const struct record *record)
{
    const char *names = record->schema ? record->schema->fields : "";
    json_open_object(json, NULL);
    if (record->schema)
        json_text(json, "type", record->schema->name);
    else
        json_uint(json, "type", record->type);
    for (uint32_t i = 0; i < record->field_count; i++) {
        char name[64];
        size_t length = strcspn(names, " ");
        if (length)
            snprintf(name, sizeof name, "%.*s", (int)length, names);
        else
            snprintf(name, sizeof name, "field_%u", i);
        names += length + (names[length] == ' ');
        if (strcmp(name, "dt") == 0)
            json_uint(json, "time_ns", record->time_ns);
        else
            dump_value(json, name, &record->fields[i]);
    }
    json_close_object(json);
}

static bool dump_records(const struct report *report, struct reader *reader, msgpack_object header)
{
    struct json json = {.out = report->out};
    json_open_object(&json, NULL);
    json_text(&json, "type", "header");
    dump_members(&json, header.via.map);
    json_close_object(&json);
    struct record record = {0};
    enum read_status status;
    while ((status = reader_next(reader, &record, report->error)) == READ_RECORD) {
        dump_record(&json, &record);
        if (ferror(report->out))
            return true; /* closing the output reports it */
    }
    if (status == READ_END && (reader->was_cut || record.type != RECORD_END))
        fputs("rt-report: warning: The file is cut off, or still being written.\n", stderr);
    return status == READ_END;
}

static bool dump_files(const struct report *report)
{
    ARRAY_EACH(path, &report->options->files) {
        struct reader reader;
        msgpack_object header;
        int fd = reader_open_file(*path, report->error);
        if (fd < 0)
            return false;
        bool ok = reader_start(&reader, fd, *path, &header, report->error) &&
                  dump_records(report, &reader, header);
        reader_free(&reader);
        close(fd);
        if (!ok)
            return false;
    }
    return true;
}

const struct view dump_view = {
    .name = "dump", .help = "every record, one JSON object a line", .stream = dump_files};
