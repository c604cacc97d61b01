#include "analysis/queries/site_costs.h"

#include "analysis/memory/live.h"
#include "analysis/model/measures.h"
#include "analysis/model/wrappers.h"
#include "analysis/queries/wall_threads.h"

/* `places` has each site's index + 1. */
static bool add_cost(site_costs *sites, struct map *places, struct site_cost cost)
{
    uint64_t key = site_functions(cost.site), place = map_get(places, key);
    if (!place)
        return ARRAY_PUSH(sites, cost) && map_put(places, key, sites->count);
    struct site_cost *sum = &sites->items[place - 1];
    sum->value += cost.value;
    sum->growing_value += cost.growing_value;
    sum->waiting_value += cost.waiting_value;
    if (cost.heaviest_value > sum->heaviest_value) {
        sum->site = cost.site;
        sum->heaviest_value = cost.heaviest_value;
    }
    return true;
}

static int compare_sites(const void *a, const void *b)
{
    return COMPARE(((const struct site_cost *)b)->value, ((const struct site_cost *)a)->value);
}

/* A library's string-copy says what is made. The program's own wrapper, or a malloc, does not. */
static struct site without_wrapper(const struct profile *profile, struct site site)
{
    bool is_wrapper = is_own_code(profile, site.leaf) ||
                      is_named_as_allocator(&profile->functions.items[site.leaf->function]);
    return site.caller && is_wrapper ? (struct site){site.caller, NULL} : site;
}

struct site site_charged(const struct profile *profile, enum measure_kind kind, bool native,
                         uint32_t stack)
{
    struct frame_style style = frame_style_for(kind, native, false);
    struct site site = stack_site(profile, style, stack);
    /* Whoever happens to trigger the collector's work is not its cause. */
    if (!style.cut_collector && stack_is_in_collector(profile, stack))
        return (struct site){
            native ? site.leaf : location_outermost(profile, profile->collector_location), NULL};
    return style.cut_collector && !native ? without_wrapper(profile, site) : site;
}

static bool sum_by_site(site_costs *sites, const struct profile *profile, enum measure_kind kind,
                        const struct measure *measure, bool native)
{
    struct map places = {0};
    bool ok = true;
    ARRAY_EACH(row, &measure->rows) {
        if (stack_is_compiling(profile, row->stack))
            continue;
        bool is_growing = measure_is_live(kind) && live_stack_is_growing(profile, kind, row->stack);
        bool is_waiting = profile->contexts.items[row->context].flags & CONTEXT_BLOCKED;
        struct site_cost cost = {.site = site_charged(profile, kind, native, row->stack),
                                 .value = row->value,
                                 .growing_value = is_growing ? row->value : 0,
                                 .waiting_value = is_waiting ? row->value : 0,
                                 .heaviest_value = row->value};
        ok = ok && add_cost(sites, &places, cost);
    }
    map_free(&places);
    return ok;
}

/* A function that spreads its cost over many callees would otherwise rank too low. Only one that
 * is most of the whole, as a small main is, says more by its notable callees. */
static bool fold_lesser_callees(site_costs *sites, const struct profile *profile, double total)
{
    static const double notable_share = 0.1, most_share = 0.75, dominant_share = 0.9;
    double *by_function = calloc(profile->functions.count, sizeof *by_function);
    if (!by_function)
        return false;
    site_costs all = *sites;
    struct map places = {0};
    bool ok = true;
    *sites = (site_costs){0};
    ARRAY_EACH(cost, &all)
        by_function[site_own_line(cost->site)->function] += cost->value;
    ARRAY_EACH(cost, &all) {
        const struct line *own = site_own_line(cost->site);
        double whole = by_function[own->function];
        bool stands_apart = cost->value >= dominant_share * whole ||
                            (whole >= most_share * total && cost->value >= notable_share * total);
        if (!stands_apart && is_own_code(profile, own))
            cost->site = (struct site){own, NULL};
        ok = ok && add_cost(sites, &places, *cost);
    }
    free(by_function);
    map_free(&places);
    ARRAY_FREE(&all);
    return ok;
}

bool site_costs_build(site_costs *sites, const struct profile *profile, enum measure_kind kind,
                      bool native)
{
    struct wall_threads threads = {0};
    const struct measure *measure =
        kind == MEASURE_WALL ? &threads.working : &profile->measures[kind];
    bool ok = (kind != MEASURE_WALL || wall_threads_build(&threads, profile)) &&
              sum_by_site(sites, profile, kind, measure, native) &&
              (native || fold_lesser_callees(sites, profile,
                                             measure->total - measure_compiling(profile, measure)));
    wall_threads_free(&threads);
    ARRAY_SORT(sites, compare_sites);
    return ok;
}
