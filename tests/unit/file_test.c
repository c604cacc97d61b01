/* Properties of the file format, on records drawn from fixed seeds: what is written is read back,
 * and a file cut at any byte gives exactly the whole records before the cut. */
#include <sys/mman.h>
#include <unistd.h>

#include "formats/reader.h"
#include "formats/writer.h"
#include "tests/unit/unit.h"

enum {
    MAX_FIELDS = 20,
    MAX_TEXT_BYTES = 300,
    UNKNOWN_TYPE = 1000,
};

enum field_kind {
    FIELD_NUMBER,
    FIELD_TEXT,
    FIELD_BYTES,
    FIELD_ARRAY,
    FIELD_MAP,
    FIELD_KINDS,
};

struct field {
    enum field_kind kind;
    uint64_t number;
    char text[MAX_TEXT_BYTES];
};

struct file {
    int fd;
    uint64_t seed;
    ARRAY(uint64_t) ends; /* of the header, and then of each record */
};

/* Numbers of every width, and text on both sides of msgpack's changes of length field. */
static struct field draw_field(uint64_t *state)
{
    static const char *const pieces[] = {"a", " ", "\"", "\\", ";", "é", "☃", "𝄞"};
    struct field field = {.kind = random_below(state, FIELD_KINDS), .number = random_bits(state)};
    field.number >>= random_below(state, 64);
    uint64_t length = random_below(state, MAX_TEXT_BYTES - 4);
    length >>= random_below(state, 6);
    for (char *end = field.text; end < field.text + length;)
        end = stpcpy(end, pieces[random_below(state, COUNT_OF(pieces))]);
    return field;
}

static void write_field(struct writer *writer, const struct field *field)
{
    if (field->kind == FIELD_TEXT) {
        write_text(writer, field->text);
    } else if (field->kind == FIELD_BYTES) {
        write_bytes(writer, &field->number, sizeof field->number);
    } else if (field->kind == FIELD_MAP) {
        write_map(writer, 1);
        write_entry(writer, field->text, field->number);
    } else {
        if (field->kind == FIELD_ARRAY)
            write_array(writer, 1);
        write_uint(writer, field->number);
    }
}

static void check_field(struct record *record, uint32_t index, const struct field *field)
{
    msgpack_object value = record->fields[index];
    if (field->kind == FIELD_TEXT) {
        assert_true(object_is_text(&value, field->text));
    } else if (field->kind == FIELD_BYTES) {
        assert_int_equal(record_field(record, index, MSGPACK_OBJECT_BIN).via.bin.size, 8);
        assert_memory_equal(value.via.bin.ptr, &field->number, 8);
    } else if (field->kind == FIELD_MAP) {
        assert_int_equal(object_uint(value, field->text), field->number);
    } else if (field->kind == FIELD_ARRAY) {
        assert_int_equal(record_field(record, index, MSGPACK_OBJECT_ARRAY).via.array.size, 1);
        assert_int_equal(value.via.array.ptr[0].via.u64, field->number);
    } else {
        assert_int_equal(record_uint(record, index), field->number);
    }
}

/* Time also runs backwards, as between the rings of two processes. */
struct shape {
    bool has_time;
    uint32_t field_count;
    uint64_t time_ns;
};

static struct shape draw_shape(uint64_t *state)
{
    struct shape shape = {.has_time = random_below(state, 2)};
    shape.field_count = random_below(state, MAX_FIELDS);
    shape.time_ns = (random_bits(state) >> 24) * NS_PER_US;
    return shape;
}

static struct file write_file(uint64_t seed, size_t record_count)
{
    struct file file = {.fd = memfd_create("profile", 0), .seed = seed};
    struct writer writer;
    writer_init(&writer, file.fd, 0);
    write_map(&writer, 2);
    write_text(&writer, "magic");
    write_text(&writer, FORMAT_MAGIC);
    write_entry(&writer, "version", FORMAT_VERSION);
    while (ARRAY_PUSH(&file.ends, writer.flushed_bytes + writer.buffer.count) &&
           file.ends.count <= record_count) {
        struct shape shape = draw_shape(&seed);
        if (shape.has_time)
            write_timed_record(&writer, RECORD_CPU, shape.field_count, shape.time_ns);
        else
            write_record(&writer, UNKNOWN_TYPE, shape.field_count);
        for (uint32_t i = 0; i < shape.field_count; i++) {
            struct field field = draw_field(&seed);
            write_field(&writer, &field);
        }
    }
    assert_true(writer_flush(&writer));
    writer_free(&writer);
    return file;
}

static void check_record(struct record *record, uint64_t *state)
{
    struct shape shape = draw_shape(state);
    assert_int_equal(record->type, shape.has_time ? RECORD_CPU : UNKNOWN_TYPE);
    assert_int_equal(record->field_count, shape.has_time + shape.field_count);
    if (shape.has_time)
        assert_int_equal(record->time_ns, shape.time_ns);
    for (uint32_t i = 0; i < shape.field_count; i++) {
        struct field field = draw_field(state);
        check_field(record, shape.has_time + i, &field);
    }
    assert_false(record->is_malformed);
}

static void check_first_bytes(const struct file *file, uint64_t size)
{
    struct reader reader;
    struct record record;
    struct error error;
    msgpack_object header;
    assert_int_equal(ftruncate(file->fd, (off_t)size), 0);
    assert_int_equal(lseek(file->fd, 0, SEEK_SET), 0);
    if (reader_start(&reader, file->fd, "file", &header, &error)) {
        uint64_t state = file->seed;
        size_t last = 0;
        for (; last + 1 < file->ends.count && file->ends.items[last + 1] <= size; last++) {
            assert_int_equal(reader_next(&reader, &record, &error), READ_RECORD);
            assert_int_equal(record.offset, file->ends.items[last]);
            check_record(&record, &state);
        }
        assert_int_equal(reader_next(&reader, &record, &error), READ_END);
        assert_int_equal(reader.was_cut, size != file->ends.items[last]);
        assert_true(size >= file->ends.items[0]);
    } else {
        assert_true(size < file->ends.items[0]);
        assert_non_null(strstr(error.message, size ? "cut off inside its header" : "empty"));
    }
    reader_free(&reader);
}

static void free_file(struct file *file)
{
    close(file->fd);
    ARRAY_FREE(&file->ends);
}

/* Each file is several times the size of the writer's and the reader's buffers. */
static void what_is_written_is_read_back(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct file file = write_file(seed, 3000);
        check_first_bytes(&file, (uint64_t)lseek(file.fd, 0, SEEK_END));
        free_file(&file);
    }
}

static void a_cut_at_any_byte_keeps_the_records_before_it(void **state)
{
    (void)state;
    for (uint64_t seed = 101; seed <= 105; seed++) {
        struct file file = write_file(seed, 12);
        for (off_t size = lseek(file.fd, 0, SEEK_END); size >= 0; size--)
            check_first_bytes(&file, (uint64_t)size);
        free_file(&file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read_back),
        cmocka_unit_test(a_cut_at_any_byte_keeps_the_records_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
