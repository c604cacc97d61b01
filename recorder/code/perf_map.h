/* /tmp/perf-PID.map, in which many runtimes list the code that they generate. */
#ifndef RECORDER_CODE_PERF_MAP_H
#define RECORDER_CODE_PERF_MAP_H

#include "recorder/code/code_table.h"
#include "recorder/image/image.h"

struct perf_map {
    code_table code;
    off_t bytes_read;
    bool is_wanted; /* some address had no name */
    bool has_changed;
};

/* Reads the lines that are new. */
void perf_map_update(struct perf_map *map, struct image *image);

#endif
