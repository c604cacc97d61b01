#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

static void write_string(FILE *out, const char *text, size_t size)
{
    putc_unlocked('"', out);
    for (size_t at = 0; at < size;) {
        unsigned char byte = (unsigned char)text[at];
        size_t length = utf8_length(text + at, size - at);
        if (length == 0)
            fprintf(out, "\\\\x%02x", byte);
        else if (byte == '"' || byte == '\\')
            fprintf(out, "\\%c", byte);
        else if (byte < ' ' || byte == '<' || byte == 0x7f)
            fprintf(out, "\\u%04x", byte);
        else if (byte == 0xc2 && (unsigned char)text[at + 1] < 0xa0) /* the C1 controls */
            fprintf(out, "\\u%04x", (unsigned char)text[at + 1]);
        else
            fwrite_unlocked(text + at, 1, length, out);
        at += length ? length : 1;
    }
    putc_unlocked('"', out);
}

static void begin_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        putc_unlocked(',', json->out);
    json->needs_comma = true;
    if (key) {
        write_string(json->out, key, strlen(key));
        putc_unlocked(':', json->out);
    }
}

static void open_with(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    putc_unlocked(bracket, json->out);
    json->needs_comma = false;
    json->depth++;
}

static void close_with(struct json *json, char bracket)
{
    putc_unlocked(bracket, json->out);
    json->needs_comma = --json->depth > 0;
    if (!json->depth)
        putc_unlocked('\n', json->out);
}

void json_open_object(struct json *json, const char *key)
{
    open_with(json, key, '{');
}

void json_close_object(struct json *json)
{
    close_with(json, '}');
}

void json_open_array(struct json *json, const char *key)
{
    open_with(json, key, '[');
}

void json_close_array(struct json *json)
{
    close_with(json, ']');
}

void json_sized_text(struct json *json, const char *key, const char *text, size_t size)
{
    begin_value(json, key);
    write_string(json->out, text, size);
}

void json_text(struct json *json, const char *key, const char *text)
{
    if (text)
        json_sized_text(json, key, text, strlen(text));
    else
        json_null(json, key);
}

void json_int(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    fprintf(json->out, "%" PRId64, value);
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

static void write_double(struct json *json, const char *key, double value, bool is_whole)
{
    begin_value(json, key);
    if (isfinite(value))
        fprintf(json->out, is_whole ? "%.0f" : "%.15g", value);
    else
        fputs("null", json->out);
}

void json_number(struct json *json, const char *key, double value)
{
    write_double(json, key, value, false);
}

void json_whole(struct json *json, const char *key, double value)
{
    write_double(json, key, value, true);
}

void json_seconds(struct json *json, const char *key, uint64_t ns)
{
    json_number(json, key, (double)ns / 1e9);
}

void json_bool(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    fputs(value ? "true" : "false", json->out);
}

void json_null(struct json *json, const char *key)
{
    begin_value(json, key);
    fputs("null", json->out);
}
