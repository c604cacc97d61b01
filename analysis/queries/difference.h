/* One measure of two profiles, side by side. Functions are matched by name alone, so the two must
 * have been named together (analysis/model/names.h). */
#ifndef ANALYSIS_QUERIES_DIFFERENCE_H
#define ANALYSIS_QUERIES_DIFFERENCE_H

#include "analysis/queries/call_tree.h"

enum side {
    BEFORE,
    AFTER,
    SIDE_COUNT,
};

/* A change within this many standard errors may be sampling noise. */
enum {
    NOISE_STANDARD_ERRORS = 3
};

struct difference {
    /* The stacks of both, already styled, with one function for each name. Its measure of the same
     * kind holds the signed change of every stack that changed. */
    struct profile merged;
    struct measure sides[SIDE_COUNT];
};

struct function_change {
    uint32_t function; /* of the merged profile */
    double self[SIDE_COUNT], total[SIDE_COUNT];
    double standard_error; /* of the change in self */
};

typedef ARRAY(struct function_change) function_changes;

/* These return false when memory ran out. Free their results either way. */
bool difference_build(struct difference *difference, const struct profile *before,
                      const struct profile *after, enum measure_kind kind,
                      struct frame_style style);
/* The functions that changed, the largest change in self first. */
bool difference_by_function(const struct difference *difference, function_changes *changes);
void difference_free(struct difference *difference);

static inline double change_of(const double values[SIDE_COUNT])
{
    return values[AFTER] - values[BEFORE];
}

#endif
