/* A profile as pprof: whole for rt-report, or in parts that fit a server's limits. */
#ifndef REPORTS_EXPORTS_PPROF_H
#define REPORTS_EXPORTS_PPROF_H

#include <stdio.h>

#include "analysis/model/frames.h"

struct pprof_limits {
    size_t samples, labels, text_bytes;
    size_t depth;        /* a deeper stack keeps both ends, with [truncated] between */
    uint64_t full_bytes; /* no sample is added to a part this large, before compression */
};

struct pprof_export {
    const struct profile *profile;
    enum measure_kind kind; /* allocated and live bytes both give the four heap types */
    struct frame_style style;
    /* For a server, which makes a series of every set of labels: thread and process labels are
     * left out then, and keys are made identifiers. NULL for a file. */
    const struct pprof_limits *limits;
    const struct line *truncated; /* with limits, the profile's line for that frame */
    /* Progress; zero at first. */
    size_t rows_written, parts_written;
    double remainders[4];
};

size_t pprof_rows_left(const struct pprof_export *export);
/* Writes the next part, which without limits is everything. False when memory ran out. */
bool pprof_write_part(struct pprof_export *export, FILE *out);

#endif
