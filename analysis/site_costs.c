#include "analysis/site_costs.h"

#include "analysis/live.h"

/* NULL when memory ran out. */
static struct site_cost *cost_of(site_costs *sites, struct map *places, struct site site)
{
    uint64_t place = map_get(places, site_functions(site));
    if (place)
        return &sites->items[place - 1];
    bool ok = ARRAY_PUSH(sites, (struct site_cost){.site = site}) &&
              map_put(places, site_functions(site), sites->count);
    return ok ? &sites->items[sites->count - 1] : NULL;
}

static int compare_sites(const void *a, const void *b)
{
    return COMPARE(((const struct site_cost *)b)->value, ((const struct site_cost *)a)->value);
}

bool site_costs_build(site_costs *sites, const struct profile *profile, enum measure_kind kind,
                      bool native)
{
    struct frame_style style = frame_style_for(kind, native, false);
    struct map places = {0};
    bool ok = true;
    ARRAY_EACH(row, &profile->measures[kind].rows) {
        struct site site = stack_site(profile, style, row->stack);
        /* The collector's time has its own line, so it is not split by caller. */
        if (profile->functions.items[site.leaf->function].roles & ROLE_COLLECTOR)
            site.caller = NULL;
        struct site_cost *cost = cost_of(sites, &places, site);
        ok = cost != NULL;
        if (!ok)
            break;
        cost->value += row->value;
        if (kind == MEASURE_LIVE && live_stack_is_growing(profile, row->stack))
            cost->growing_value += row->value;
    }
    map_free(&places);
    ARRAY_SORT(sites, compare_sites);
    return ok;
}
