/* The flat table and the call tree as text, for the API and rt-report alike. The layout is the one
 * that Guile's statprof and gprof users know, and scripts may depend on it. */
#ifndef ANALYSIS_QUERIES_FLAT_TABLE_H
#define ANALYSIS_QUERIES_FLAT_TABLE_H

#include <stdio.h>

#include "analysis/model/measures.h"
#include "analysis/model/phrase.h"
#include "analysis/queries/call_tree.h"

struct table_request {
    const struct profile *profile;
    enum measure_kind kind;
    const struct measure *measure;
    struct frame_style style;
    size_t top;             /* at most this many rows; 0 for all */
    size_t width;           /* cut names to fit; 0 for no limit */
    bool shows_slight_rows; /* also those that would be little but zeros */
    bool is_for_command;    /* which has --top */
};

/* These return false when memory ran out. */
bool print_flat_table(FILE *out, const struct table_request *request);
bool print_call_tree(FILE *out, const struct table_request *request);

/* "parser.c:85:parse_item", or the bare name without a source position. */
struct phrase function_title(const struct function *function);

#endif
