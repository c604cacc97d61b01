#include "analysis/memory/growth.h"

#include <math.h>

#include "base/common.h"

enum {
    QUARTERS = 4
};

uint32_t history_trend(struct history *history, uint32_t site)
{
    uint64_t position = map_get(&history->trends_by_site, site);
    if (position)
        return (uint32_t)position;
    bool ok = ARRAY_PUSH(&history->trends, (struct trend){.site = site}) &&
              map_put(&history->trends_by_site, site, history->trends.count);
    return ok ? (uint32_t)history->trends.count : 0;
}

static void halve(struct history *history)
{
    history->times_ns.count /= 2;
    history->halvings++;
    for (size_t i = 0; i < history->times_ns.count; i++)
        history->times_ns.items[i] = history->times_ns.items[2 * i];
    ARRAY_EACH(trend, &history->trends)
        for (size_t i = 0; i < history->times_ns.count; i++)
            trend->bytes[i] = trend->bytes[2 * i];
}

bool history_note(struct history *history, uint64_t time_ns)
{
    if (history->collections++ % (UINT64_C(1) << history->halvings))
        return true;
    if (history->times_ns.count == HISTORY_POINTS)
        halve(history);
    ARRAY_EACH(trend, &history->trends)
        trend->bytes[history->times_ns.count] = fmax(trend->now_bytes, 0);
    return ARRAY_PUSH(&history->times_ns, time_ns);
}

const double *history_of_site(const struct history *history, uint32_t site)
{
    uint64_t position = map_get(&history->trends_by_site, site);
    return position ? history->trends.items[position - 1].bytes : NULL;
}

void history_totals(const struct history *history, double totals[HISTORY_POINTS])
{
    for (size_t i = 0; i < history->times_ns.count; i++) {
        totals[i] = 0;
        ARRAY_EACH(trend, &history->trends)
            totals[i] += trend->bytes[i];
    }
}

void history_free(struct history *history)
{
    ARRAY_FREE(&history->trends);
    ARRAY_FREE(&history->times_ns);
    map_free(&history->trends_by_site);
    *history = (struct history){0};
}

/* The last point of each quarter of the time, moved back where two would be the same. */
static void find_quarter_ends(const uint64_t *times_ns, size_t count, size_t ends[QUARTERS])
{
    uint64_t span_ns = excess(times_ns[count - 1], times_ns[0]);
    ends[QUARTERS - 1] = count - 1;
    for (size_t quarter = QUARTERS - 1; quarter > 0; quarter--) {
        size_t end = ends[quarter] - 1;
        while (end >= quarter && times_ns[end] > times_ns[0] + span_ns / QUARTERS * quarter)
            end--;
        ends[quarter - 1] = end;
    }
}

/* What the series never again falls below. It passes under the teeth of a sawtooth. */
static double floor_from(const double *bytes, size_t first, size_t count)
{
    double least = bytes[first];
    for (size_t i = first + 1; i < count; i++)
        least = fmin(least, bytes[i]);
    return least;
}

/* The samples of a leak stay, so it hardly ever falls and a few of them prove it. Where objects are
 * replaced, each point is a new draw, and the rise must stand clear of their error. */
static bool is_beyond_chance(const double *bytes, size_t first, size_t count, double interval_bytes)
{
    double rise = bytes[count - 1] - bytes[first];
    double falls = 0;
    for (size_t i = first + 1; i < count; i++)
        falls += fmax(bytes[i - 1] - bytes[i], 0);
    return falls <= rise / 10
               ? rise >= 6 * interval_bytes
               : rise >= 4 * sqrt(interval_bytes * (bytes[count - 1] + bytes[first]));
}

double steady_growth(const uint64_t *times_ns, const double *bytes, size_t count,
                     double interval_bytes)
{
    if (count < QUARTERS)
        return 0;
    size_t ends[QUARTERS];
    find_quarter_ends(times_ns, count, ends);
    double rise = bytes[count - 1] - bytes[ends[0]];
    uint64_t span_ns = excess(times_ns[count - 1], times_ns[ends[0]]);
    if (!span_ns || rise <= bytes[count - 1] / 10 ||
        !is_beyond_chance(bytes, ends[0], count, interval_bytes))
        return 0;
    for (size_t i = 1; i < QUARTERS; i++)
        if (floor_from(bytes, ends[i], count) - floor_from(bytes, ends[i - 1], count) < rise / 20)
            return 0;
    return rise / (double)span_ns * (double)NS_PER_SECOND;
}
