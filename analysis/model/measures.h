/* What each measure is called, how its values read, and whether a profile has it. */
#ifndef ANALYSIS_MODEL_MEASURES_H
#define ANALYSIS_MODEL_MEASURES_H

#include "analysis/model/profile.h"
#include "base/units.h"

/* The name of its view, such as "alloc". */
const char *measure_name(enum measure_kind kind);
/* Its unit in machine formats. */
const char *measure_unit(enum measure_kind kind);
struct short_text measure_format(enum measure_kind kind, double value);
/* The same, with a sign. */
struct short_text measure_format_change(enum measure_kind kind, double change);

/* What one unit of a measure of time or collections is worth. Each collection weighs an equal share
 * of the CPU time. */
double measure_seconds_per_unit(const struct profile *profile, enum measure_kind kind);

static inline bool measure_is_malloc(enum measure_kind kind)
{
    return kind == MEASURE_MALLOC || kind == MEASURE_MALLOC_LIVE;
}

static inline bool measure_is_live(enum measure_kind kind)
{
    return kind == MEASURE_LIVE || kind == MEASURE_MALLOC_LIVE;
}

static inline bool measure_is_bytes(enum measure_kind kind)
{
    return kind == MEASURE_ALLOCATED || kind == MEASURE_LIVE || measure_is_malloc(kind);
}

/* NULL when the profile has the measure; otherwise a clause with the reason and the remedy. */
const char *measure_absence(const struct profile *profile, enum measure_kind kind);
/* Whether both recorded the measure, and at least one has samples of it. */
bool measure_is_in_both(const struct profile *one, const struct profile *other,
                        enum measure_kind kind);

/* The collector's own count of the selected bytes. 0 under a filter, or where the file lacks it. */
uint64_t measure_counted_allocation(const struct profile *profile);

#endif
