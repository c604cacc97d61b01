/* A measure summed by site (analysis/model/sites.h), as the first screen shows it. */
#ifndef ANALYSIS_QUERIES_SITE_COSTS_H
#define ANALYSIS_QUERIES_SITE_COSTS_H

#include "analysis/model/sites.h"

struct site_cost {
    struct site site;
    double value;
    double growing_value;
    double heaviest_value; /* of one stack, whose lines the site has */
};

typedef ARRAY(struct site_cost) site_costs;

/* Heaviest first. Unless `native`, the collector's time is one site, and a function of the user's
 * own takes in the lesser calls that it makes to libraries and wrappers. False when memory ran out.
 */
bool site_costs_build(site_costs *sites, const struct profile *profile, enum measure_kind kind,
                      bool native);

static inline bool site_is_growing(const struct site_cost *cost)
{
    return cost->growing_value > cost->value / 2;
}

#endif
