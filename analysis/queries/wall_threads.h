/* Wall time is summed over threads, so a helper that sleeps through the run weighs as much as the
 * thread that does the work. Reports lead with the threads that work, and set the idle ones apart.
 * reports/page/web/totals.js applies the same rule to a range. */
#ifndef ANALYSIS_QUERIES_WALL_THREADS_H
#define ANALYSIS_QUERIES_WALL_THREADS_H

#include "analysis/model/phrase.h"
#include "analysis/model/profile.h"

struct wall_threads {
    struct measure working, idle; /* MEASURE_WALL, in two parts */
    size_t count, idle_count;
    double running_ns, waiting_ns; /* of those that work */
};

/* False when memory ran out. Free the threads whatever the result. */
bool wall_threads_build(struct wall_threads *threads, const struct profile *profile);
void wall_threads_free(struct wall_threads *threads);
/* "3 threads summed: 2.3 s running, 100 ms waiting, 3.5 s in 2 idle" */
struct phrase wall_threads_phrase(const struct wall_threads *threads);

#endif
