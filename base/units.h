/* Sizes, durations and counts, as people type and read them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* 512K, 512k, 512KiB, 0.5M and 524288 are the same. kB, MB and GB are powers of 1000, as printed.
 */
bool parse_size(const char *text, uint64_t *bytes);
/* 10s, 500ms, 2m, 1h; a bare number is seconds. */
bool parse_duration(const char *text, uint64_t *ns);
bool parse_count(const char *text, uint64_t *count);

/* Returned by value, so that `format_bytes(n).text` can be passed straight to printf. */
struct short_text {
    char text[32];
};

/* In powers of 1000: "480 MB". */
struct short_text format_bytes(double bytes);
struct short_text format_duration(double ns);

#endif
