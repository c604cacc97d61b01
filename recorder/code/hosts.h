/* The recorder's side of the host plugins: names for code that is in no module, and late types. */
#ifndef RECORDER_CODE_HOSTS_H
#define RECORDER_CODE_HOSTS_H

#include "protocol/plugin_messages.h"
#include "recorder/recorder.h"

/* code_image.c: an ELF image that a runtime loaded by itself, with its DWARF. */
struct code_image;

/* Zeroed, until its parts are put in. NULL when memory ran out. */
struct code_image *code_image_new(size_t size);
void code_image_free(struct code_image *image);
/* False when the part does not fit. */
bool code_image_put(struct code_image *image, size_t offset, const void *bytes, size_t size);
/* Returns the image's size, or 0 when memory ran out. */
size_t code_image_finish(struct code_image *image, const char *library_files);
/* 0 when no function is at that offset. */
uint32_t code_image_place(struct code_image *image, struct catalog *catalog, uint64_t offset);

/* code_table.c: ranges of code that do not overlap, in order. */
struct code_range {
    uint64_t start, size;
    uint32_t place;           /* of all of it, or else */
    struct code_image *image; /* which the table owns */
};

typedef ARRAY(struct code_range) code_table;

/* Replaces the ranges that it overlaps. False when memory ran out. */
bool code_table_add(code_table *table, struct code_range range);
const struct code_range *code_table_find(const code_table *table, uint64_t address);
/* Removes the range that begins at `start`, and hands it over. False when there is none. */
bool code_table_take(code_table *table, uint64_t start, struct code_range *range);
void code_table_free(code_table *table);

/* perf_map.c: /tmp/perf-PID.map, in which many runtimes list the code that they generate. */
struct perf_map {
    code_table code;
    off_t bytes_read;
    bool is_wanted; /* some address had no name */
    bool has_changed;
};

/* Reads the lines that are new. */
void perf_map_update(struct perf_map *map, struct image *image);

/* held_samples.c: allocation samples that wait for their object's type. */
typedef ARRAY(struct message) held_samples;

/* Returns whether it took the message. Releases the samples that must come before it. */
bool held_samples_offer(held_samples *held, struct image *image, const struct message *message);
void held_samples_release(held_samples *held, struct image *image);

/* ecl_names.c: gives the native functions of ECL and of what it compiled their Lisp names. */
void ecl_rename(struct image *image, const struct object_file *file, struct source_line *line);

#endif
