/* What to record. rt-record passes it to the agent, and the API to its recorder, as text. */
#ifndef FORMATS_SETTINGS_H
#define FORMATS_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "include/rtprof.h"

#define RECORDER_VARIABLE "RTPROF_RECORDER"
#define SETTINGS_VARIABLE "RTPROF_SETTINGS"
#define FIRST_PROCESS_VARIABLE "RTPROF_FIRST_PID"  /* the one that the caller waits for */
#define PLUGINS_VARIABLE "RTPROF_PLUGINS"          /* one path a line */
#define SKIPPED_CALLS_VARIABLE "RTPROF_CALLS_SKIP" /* names, separated by commas */

enum {
    DEFAULT_HZ = 997,
    MAX_HZ = 20000,
    DEFAULT_ALLOC_INTERVAL = 512 * 1024,
    DEFAULT_MAX_DEPTH = 1024,
    MAX_DEPTH = 32768,
    RING_MIN_BYTES = 4096,
    RING_DEFAULT_BYTES = 4 << 20,
    RING_MAX_BYTES = 1 << 30,
    SETTINGS_TEXT_SIZE = 1024,
};

enum unwinder {
    UNWINDER_CACHED,
    UNWINDER_LIBUNWIND,
    UNWINDER_COMPARE,
};

struct settings {
    uint64_t hz;
    uint64_t slows_down; /* `hz` is only the rate at first */
    uint64_t alloc_interval;
    uint64_t max_depth;
    uint64_t max_samples;
    uint64_t duration_ns;
    uint64_t ring_bytes;
    uint64_t seed;
    uint64_t unwinder;
    uint64_t some_threads; /* not all are sampled */
    uint64_t wall;
    uint64_t heap;
    uint64_t collect_at_exit;
    uint64_t calls; /* a set of enum rtprof_calls */
    uint64_t keep_arguments;
    uint64_t attached; /* the process was running already */
    uint64_t malloc;
};

struct setting_field {
    const char *name;
    size_t offset;
};

/* Ends with a NULL name. */
extern const struct setting_field setting_fields[];

static inline uint64_t *setting_at(const struct settings *settings,
                                   const struct setting_field *field)
{
    return (uint64_t *)((char *)settings + field->offset);
}

static inline bool settings_count_lines(const struct settings *settings)
{
    return settings->calls & (RTPROF_CALLS_LINES | RTPROF_CALLS_COUNT);
}

struct settings settings_default(void);
void settings_format(const struct settings *settings, char text[SETTINGS_TEXT_SIZE]);
/* False when the text is malformed or a value is out of range. */
bool settings_parse(const char *text, struct settings *settings);

#endif
