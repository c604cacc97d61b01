/* Streams compact JSON, so that a report of any size needs no second copy in memory. Each function
 * takes the member's key, or NULL inside an array. Text is safe inside an HTML script
 * element too. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *out;
    unsigned depth;
    bool needs_comma;
};

/* Closing the outermost value ends the line. */
void json_open_object(struct json *json, const char *key);
void json_close_object(struct json *json);
void json_open_array(struct json *json, const char *key);
void json_close_array(struct json *json);

/* NULL text is null. */
void json_text(struct json *json, const char *key, const char *text);
void json_sized_text(struct json *json, const char *key, const char *text, size_t size);
void json_int(struct json *json, const char *key, int64_t value);
void json_uint(struct json *json, const char *key, uint64_t value);
/* null when not finite. */
void json_number(struct json *json, const char *key, double value);
/* Rounded to a whole number. */
void json_whole(struct json *json, const char *key, double value);
void json_seconds(struct json *json, const char *key, uint64_t ns);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);

#endif
