/* The state behind live.h: live_follow.c follows objects through a file, and live_join.c joins the
 * files. Its size follows the objects alive and the distinct stacks. */
#ifndef ANALYSIS_MEMORY_LIVE_PART_H
#define ANALYSIS_MEMORY_LIVE_PART_H

#include "analysis/memory/growth.h"
#include "analysis/model/sites.h"

/* The collection that describes one process. */
struct live_moment {
    uint32_t process;
    bool is_in_file; /* false when the file only carries the survivors of an earlier one */
    uint64_t number, time_ns;
    double live_bytes;
    double allocated_since_bytes, freed_since_bytes;
    const struct history *history;
};

/* Sums over sampled objects. */
struct live_amount {
    uint64_t samples;
    double bytes, objects, variance;
    double birth_sum;       /* of bytes times birth, from which the mean age follows */
    double allocated_bytes; /* the dead included */
};

/* One stack in one context. */
struct live_row {
    uint32_t stack, context;
    uint32_t site;    /* once the profile is finished */
    bool has_changed; /* `now` is ahead of `described` */
    struct live_amount now, described;
};

/* One process in one file. Rotation cuts a process into several, of which one counts. */
struct live_stretch {
    uint32_t process;
    uint32_t previous_of_pid; /* index + 1 */
    uint64_t start_unix_ns, end_unix_ns;
    bool is_continued; /* it began with objects carried over */
    bool is_superseded;
    int64_t collections; /* the clock for ages; for malloc it counts milliseconds */
    double all_bytes, selected_bytes;
    double collected_bytes; /* by the collection whose record is about to come */
    ARRAY(struct live_row) rows;
    ARRAY(uint32_t) changed_rows;
    bool is_described;
    int64_t described_collections; /* `collections` at that moment */
    struct live_moment moment;
    double scale; /* by which the described bytes must shrink to fit the heap */
    uint64_t snapshot_collection, snapshot_bytes; /* of its latest heap snapshot; 0 without one */
    /* For malloc. */
    double peak_bytes;
    uint64_t changed_ns, noted_ns; /* when a block last came or went; the last point in `history` */
    struct history history;        /* by stack while files load, and then by site */
};

struct followed_object {
    double bytes, objects;
    uint64_t born_ns;
    int64_t birth;    /* its process's collections until then; negative for a carried survivor */
    uint32_t stretch; /* in a free slot, the next free one */
    uint32_t row;     /* index + 1, or 0 when it is not selected */
};

struct live_part {
    ARRAY(struct live_stretch) stretches;
    struct map stretches_by_pid; /* to the index + 1 of the latest */
    struct site_index sites;
    uint64_t latest_snapshot_bytes;
    bool is_at_peak;
    ARRAY(double) reclaimed_bytes; /* beside the profile's collections */
    /* Of the file being loaded. */
    size_t first_stretch;
    uint64_t last_block_id;
    ARRAY(struct followed_object) objects;
    uint32_t first_free;                                       /* index + 1 */
    struct map slots_by_id, rows_by_key, stretches_by_process; /* to index + 1 */
};

static inline struct live_amount live_row_described(const struct live_stretch *stretch,
                                                    const struct live_row *row)
{
    struct live_amount amount = row->described;
    amount.bytes *= stretch->scale;
    amount.objects *= stretch->scale;
    amount.birth_sum *= stretch->scale;
    amount.variance = amount.variance > 0 ? amount.variance : 0;
    return amount;
}

static inline bool live_stretch_counts(const struct live_stretch *stretch)
{
    return stretch->is_described && !stretch->is_superseded;
}

#endif
