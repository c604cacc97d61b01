/* A gzipped pprof file, written piece by piece. Protobuf messages that follow each other merge, so
 * each definition goes out at its first use and the whole file is never in memory. The first
 * failure sticks, and pprof_stream_close reports it. */
#ifndef REPORTS_EXPORTS_PPROF_STREAM_H
#define REPORTS_EXPORTS_PPROF_STREAM_H

#include <stdio.h>
#include <zlib.h>

#include "analysis/model/profile.h"
#include "reports/exports/pprof.pb-c.h"

struct pprof_stream {
    const struct profile *profile;
    FILE *out;
    bool has_failed;
    size_t max_text_bytes;
    uint64_t plain_bytes; /* so far, before compression */
    z_stream zip;
    ARRAY(uint8_t) pending;
    struct intern_table strings;
    struct map mappings, functions, locations; /* to their ids in the file */
    uint32_t *location_of_line;
    uint64_t *module_limits;
};

/* Longer text than `max_text_bytes` is cut between characters. The stream must not move. */
void pprof_stream_open(struct pprof_stream *stream, const struct profile *profile,
                       size_t max_text_bytes, FILE *out);
/* False when memory ran out at any point. */
bool pprof_stream_close(struct pprof_stream *stream);

/* Notes that memory ran out if `ok` is false, and returns it. */
bool pprof_check(struct pprof_stream *stream, bool ok);
void pprof_put(struct pprof_stream *stream, const Pprof__Profile *piece);
int64_t pprof_string(struct pprof_stream *stream, const char *text);

/* The location of the leafmost of `*count` frames (root first), and of those that it was inlined
 * into. Takes them off `*count`. */
uint64_t pprof_take_location(struct pprof_stream *stream, const struct line *const *frames,
                             size_t *count);

#endif
