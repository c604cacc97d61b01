#include "analysis/queries/site_costs.h"

#include "analysis/memory/live.h"

/* `places` has each site's index + 1. */
static bool add_cost(site_costs *sites, struct map *places, struct site_cost cost)
{
    uint64_t key = site_functions(cost.site), place = map_get(places, key);
    if (!place)
        return ARRAY_PUSH(sites, cost) && map_put(places, key, sites->count);
    sites->items[place - 1].value += cost.value;
    sites->items[place - 1].growing_value += cost.growing_value;
    return true;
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
        bool is_growing = kind == MEASURE_LIVE && live_stack_is_growing(profile, row->stack);
        ok = ok && add_cost(sites, &places,
                            (struct site_cost){site, row->value, is_growing ? row->value : 0});
    }
    map_free(&places);
    ARRAY_SORT(sites, compare_sites);
    return ok;
}
