/* Live bytes over the collections of one process, by site, and whether they grow. Memory is
 * bounded: when the points run out, every other one goes, and so does every other collection after
 * that. */
#ifndef ANALYSIS_MEMORY_GROWTH_H
#define ANALYSIS_MEMORY_GROWTH_H

#include "base/array.h"
#include "base/map.h"

enum {
    HISTORY_POINTS = 64
};

struct trend {
    uint32_t site;
    double bytes[HISTORY_POINTS];
};

/* A zeroed one is empty. */
struct history {
    ARRAY(struct trend) trends;
    struct map trends_by_site;     /* to index + 1 */
    ARRAY(uint64_t) times_ns;      /* of the points */
    double scales[HISTORY_POINTS]; /* by which each point must shrink to fit its heap */
    uint64_t collections;
    unsigned halvings;
};

/* Call at each collection: whether it is to have a point. */
bool history_takes_collection(struct history *history);
/* These return false when memory ran out. A point's sites are added after it. */
bool history_add_point(struct history *history, uint64_t time_ns, double scale);
bool history_add_bytes(struct history *history, uint32_t site, double bytes);
/* Gives each trend another site, and sums those that meet. `rename` gives 0 without memory. */
bool history_regroup(struct history *history, uint32_t (*rename)(void *state, uint32_t site),
                     void *state);
/* The site's bytes at each point, or NULL when it has no trend here. */
const double *history_of_site(const struct history *history, uint32_t site);
/* The sum over sites at each point. */
void history_totals(const struct history *history, double totals[HISTORY_POINTS]);
void history_free(struct history *history);

/* Bytes a second if the series grows steadily, and by more than sampling at `interval_bytes`
 * explains; otherwise 0. The first quarter of the time is left out as start-up, or for growth
 * that began late, all before it. */
double steady_growth(const uint64_t *times_ns, const double *bytes, size_t count,
                     double interval_bytes);

#endif
