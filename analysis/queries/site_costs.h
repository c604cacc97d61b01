/* A measure summed by site (analysis/model/frames.h), as the first screen shows it. */
#ifndef ANALYSIS_QUERIES_SITE_COSTS_H
#define ANALYSIS_QUERIES_SITE_COSTS_H

#include "analysis/model/frames.h"

struct site_cost {
    struct site site;
    double value;
    double growing_value;
};

typedef ARRAY(struct site_cost) site_costs;

/* Heaviest first. False when memory ran out. */
bool site_costs_build(site_costs *sites, const struct profile *profile, enum measure_kind kind,
                      bool native);

static inline bool site_is_growing(const struct site_cost *cost)
{
    return cost->growing_value > cost->value / 2;
}

#endif
