#include "reports/views/line_listing.h"

#include <math.h>

double figure_of(const struct line_cost *cost, int figure)
{
    const double figures[FIGURE_COUNT] = {
        (double)cost->executions,  (double)cost->instructions,  cost->self[MEASURE_CPU],
        cost->total[MEASURE_CPU],  cost->total[MEASURE_WALL],   cost->total[MEASURE_ALLOCATED],
        cost->total[MEASURE_LIVE], cost->total[MEASURE_MALLOC], cost->total[MEASURE_MALLOC_LIVE]};
    return figures[figure];
}

/* Units differ, so a line weighs as its best standing in any column. */
static double weight_of(const struct listing *listing, const struct line_cost *cost)
{
    double weight = 0;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (listing->largest[figure] > 0)
            weight = fmax(weight, figure_of(cost, figure) / listing->largest[figure]);
    return weight;
}

static bool is_library(const struct listing *listing, const struct line_cost *cost)
{
    return listing->report->profile->functions.items[cost->function].roles & ROLE_LIBRARY;
}

/* Unless a pattern asks for them, libraries are listed only when there is nothing else. */
static void drop_libraries(struct listing *listing)
{
    size_t kept = 0;
    ARRAY_EACH(cost, &listing->costs)
        if (!is_library(listing, cost))
            listing->costs.items[kept++] = *cost;
    listing->costs.count = kept ? kept : listing->costs.count;
}

static bool keep_heaviest(struct listing *listing, size_t most)
{
    if (listing->costs.count <= most)
        return true;
    ARRAY(double) weights = {0};
    if (!ARRAY_RESERVE(&weights, listing->costs.count))
        return false;
    ARRAY_EACH(cost, &listing->costs)
        weights.items[weights.count++] = weight_of(listing, cost);
    ARRAY_SORT(&weights, compare_falling_doubles);
    double least = weights.items[most - 1];
    size_t heavier, kept = 0;
    PARTITION_POINT(heavier, most, weights.items[heavier] > least);
    ARRAY_FREE(&weights);
    size_t ties = most - heavier;
    ARRAY_EACH(cost, &listing->costs) {
        double weight = weight_of(listing, cost);
        if (weight < least || (weight == least && !ties))
            continue;
        ties -= weight == least;
        listing->costs.items[kept++] = *cost;
    }
    listing->lines_left_out = listing->costs.count - kept;
    listing->costs.count = kept;
    return true;
}

static int compare_files(const void *a, const void *b)
{
    const struct listed_file *one = a, *other = b;
    if (one->is_library != other->is_library)
        return COMPARE(one->is_library, other->is_library);
    return one->weight != other->weight ? COMPARE(other->weight, one->weight)
                                        : COMPARE(one->first, other->first);
}

static bool group_by_file(struct listing *listing)
{
    const struct line_cost *costs = listing->costs.items;
    for (size_t i = 0; i < listing->costs.count; i++) {
        if ((i == 0 || costs[i].file != costs[i - 1].file) &&
            !ARRAY_PUSH(&listing->files,
                        (struct listed_file){i, 0, 0, is_library(listing, costs + i)}))
            return false;
        struct listed_file *file = &listing->files.items[listing->files.count - 1];
        file->count++;
        file->weight += weight_of(listing, &costs[i]);
    }
    ARRAY_SORT(&listing->files, compare_files);
    return true;
}

bool listing_build(struct listing *listing, const struct report *report, size_t most,
                   bool with_libraries)
{
    struct pattern pattern = {0};
    *listing = (struct listing){.report = report};
    if (!pattern_compile(&pattern, report->options->pattern, report->error))
        return false;
    bool ok = line_costs_build(&listing->costs, report->profile, &pattern, report->options->native);
    pattern_free(&pattern);
    if (!with_libraries)
        drop_libraries(listing);
    ARRAY_EACH(cost, &listing->costs)
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            listing->largest[figure] = fmax(listing->largest[figure], figure_of(cost, figure));
    return (ok && keep_heaviest(listing, most) && group_by_file(listing)) ||
           FAIL_NO_MEMORY(report->error);
}

void listing_free(struct listing *listing)
{
    ARRAY_FREE(&listing->costs);
    ARRAY_FREE(&listing->files);
}
