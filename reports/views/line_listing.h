/* Chooses the lines that the `lines` view shows, and the order of their files. */
#ifndef REPORTS_VIEWS_LINE_LISTING_H
#define REPORTS_VIEWS_LINE_LISTING_H

#include "analysis/queries/line_costs.h"
#include "reports/common/report.h"

/* The figures of a line, in the order of their columns. */
enum figure {
    FIGURE_EXECUTIONS,
    FIGURE_INSTRUCTIONS,
    FIGURE_SELF_CPU,
    FIGURE_CPU,
    FIGURE_WALL,
    FIGURE_ALLOCATED,
    FIGURE_LIVE,
    FIGURE_MALLOC,
    FIGURE_MALLOC_LIVE,
    FIGURE_COUNT,
};

/* A run of `listing.costs`. */
struct listed_file {
    size_t first, count;
    double weight;
    bool is_library;
};

struct listing {
    const struct report *report;
    line_costs costs;
    ARRAY(struct listed_file) files;
    double largest[FIGURE_COUNT];
    size_t lines_left_out;
};

double figure_of(const struct line_cost *cost, int figure);

/* The `most` heaviest lines that match the report's pattern. Free it whatever the result. */
bool listing_build(struct listing *listing, const struct report *report, size_t most,
                   bool with_libraries);
void listing_free(struct listing *listing);

#endif
