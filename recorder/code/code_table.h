/* Ranges of code that do not overlap, in order. */
#ifndef RECORDER_CODE_CODE_TABLE_H
#define RECORDER_CODE_CODE_TABLE_H

#include "base/array.h"
#include "symbols/code_image.h"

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

#endif
