#include "reports/page/columns.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/common.h"

enum {
    COMPRESSION_LEVEL = 4 /* higher ones take longer, and gain little on numbers */
};

typedef ARRAY(unsigned char) byte_list;

uint32_t columns_add(struct columns *table, const int64_t *row, size_t size)
{
    size_t count = table->values.count + size / sizeof *row;
    table->failed = table->failed || !ARRAY_RESERVE(&table->values, count);
    if (table->failed)
        return 0;
    memcpy(table->values.items + table->values.count, row, size);
    table->values.count = count;
    return (uint32_t)table->rows++;
}

uint32_t columns_intern(struct columns *table, const int64_t *row, size_t size)
{
    uint32_t id = 0;
    table->failed = table->failed || !intern_bytes(&table->known, row, size, &id);
    if (table->failed)
        return 0;
    return id > table->rows ? columns_add(table, row, size) : id - 1;
}

int64_t *columns_row(const struct columns *table, size_t index)
{
    return table->values.items + index * (table->values.count / table->rows);
}

int64_t columns_whole(double value)
{
    return isnan(value) ? 0 : llround(fmax(fmin(value, 0x1p60), -0x1p60));
}

static int64_t stored_value(const struct columns *table, size_t width, size_t at, bool as_steps)
{
    const int64_t *values = table->values.items;
    return as_steps && at >= width ? values[at] - values[at - width] : values[at];
}

/* The lowest byte of every value, then the next of every one, and so on: bytes of one rank are
 * alike, which is what deflate gains by. Writes the least value, which is left out, and how many
 * bytes the rest need. */
static bool encode_column(const struct columns *table, size_t column, bool as_steps,
                          byte_list *bytes, struct json *json)
{
    size_t count = table->values.count, width = table->rows ? count / table->rows : 0;
    int64_t least = column < count ? table->values.items[column] : 0, most = least;
    for (size_t at = column; at < count; at += width) {
        int64_t value = stored_value(table, width, at, as_steps);
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    size_t ranks = 0;
    for (uint64_t span = (uint64_t)(most - least); span; span >>= 8, ranks++)
        for (size_t at = column; at < count; at += width) {
            uint64_t rest = (uint64_t)(stored_value(table, width, at, as_steps) - least);
            if (!ARRAY_PUSH(bytes, (unsigned char)(rest >> 8 * ranks)))
                return false;
        }
    json_open_array(json, NULL);
    json_int(json, NULL, least);
    json_uint(json, NULL, ranks);
    json_close_array(json);
    return true;
}

static bool write_base64(struct json *json, const char *key, const unsigned char *bytes,
                         size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = (4 * size + 2) / 3;
    char *text = malloc(length + 1);
    if (!text)
        return false;
    for (size_t i = 0; i < length; i++) {
        size_t at = 6 * i / 8;
        unsigned pair = (unsigned)bytes[at] << 8 | (at + 1 < size ? bytes[at + 1] : 0);
        text[i] = digits[pair >> (10 - 6 * i % 8) & 63];
    }
    json_sized_text(json, key, text, length);
    free(text);
    return true;
}

static bool write_deflated(struct json *json, const char *key, const byte_list *bytes)
{
    uLongf size = compressBound(bytes->count);
    unsigned char *deflated = malloc(size);
    bool ok = deflated &&
              compress2(deflated, &size, bytes->items, bytes->count, COMPRESSION_LEVEL) == Z_OK &&
              write_base64(json, key, deflated, size);
    free(deflated);
    return ok;
}

bool columns_write(const struct columns *table, struct json *json, const char *key)
{
    byte_list bytes = {0};
    bool ok = !table->failed;
    const char *name = table->names;
    json_open_object(json, key);
    json_open_array(json, "columns");
    for (size_t column = 0; ok && *name; column++) {
        ok = encode_column(table, column, *name == '+', &bytes, json);
        name += strcspn(name, " ");
        name += *name == ' ';
    }
    json_close_array(json);
    json_text(json, "names", table->names);
    json_uint(json, "rows", table->rows);
    ok = ok && write_deflated(json, "data", &bytes);
    json_close_object(json);
    ARRAY_FREE(&bytes);
    return ok;
}

void columns_free(struct columns *table)
{
    ARRAY_FREE(&table->values);
    intern_table_free(&table->known);
}
