/* A measure summed by site (analysis/model/sites.h), as the first screen shows it. */
#ifndef ANALYSIS_QUERIES_SITE_COSTS_H
#define ANALYSIS_QUERIES_SITE_COSTS_H

#include "analysis/model/sites.h"

struct site_cost {
    struct site site;
    double value;
    double growing_value, waiting_value;
    double heaviest_value; /* of one stack, whose lines the site has */
};

typedef ARRAY(struct site_cost) site_costs;

/* Heaviest first. Unless `native`, the collector's time is one site, and a function of the user's
 * own takes in the lesser calls that it makes to libraries and wrappers. Wall time is that of the
 * threads that work (wall_threads.h). False when memory ran out. */
bool site_costs_build(site_costs *sites, const struct profile *profile, enum measure_kind kind,
                      bool native);

/* The site that a stack is charged to, before any function takes in its lesser calls. */
struct site site_charged(const struct profile *profile, enum measure_kind kind, bool native,
                         uint32_t stack);

static inline bool site_is_waiting(const struct site_cost *cost)
{
    return cost->waiting_value > cost->value / 2;
}

static inline bool site_is_growing(const struct site_cost *cost)
{
    return cost->growing_value > cost->value / 2;
}

#endif
