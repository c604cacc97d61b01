#include "analysis/memory/growth.h"

#include <math.h>

#include "base/common.h"

enum {
    QUARTERS = 4,
    LEAST_LATE_POINTS = 2 * QUARTERS,
};

/* NULL when memory ran out. */
static struct trend *trend_of(struct history *history, uint32_t site)
{
    uint64_t position = map_get(&history->trends_by_site, site);
    if (position)
        return &history->trends.items[position - 1];
    bool ok = ARRAY_PUSH(&history->trends, (struct trend){.site = site}) &&
              map_put(&history->trends_by_site, site, history->trends.count);
    return ok ? &history->trends.items[history->trends.count - 1] : NULL;
}

static void keep_every_other(double values[HISTORY_POINTS])
{
    for (size_t i = 0; i < HISTORY_POINTS; i++)
        values[i] = i < HISTORY_POINTS / 2 ? values[2 * i] : 0;
}

static void halve(struct history *history)
{
    history->times_ns.count /= 2;
    history->halvings++;
    for (size_t i = 0; i < history->times_ns.count; i++)
        history->times_ns.items[i] = history->times_ns.items[2 * i];
    keep_every_other(history->scales);
    ARRAY_EACH(trend, &history->trends)
        keep_every_other(trend->bytes);
}

bool history_takes_collection(struct history *history)
{
    return history->collections++ % (UINT64_C(1) << history->halvings) == 0;
}

bool history_add_point(struct history *history, uint64_t time_ns, double scale)
{
    if (history->times_ns.count == HISTORY_POINTS)
        halve(history);
    history->scales[history->times_ns.count] = scale;
    return ARRAY_PUSH(&history->times_ns, time_ns);
}

bool history_add_bytes(struct history *history, uint32_t site, double bytes)
{
    struct trend *trend = trend_of(history, site);
    if (trend)
        trend->bytes[history->times_ns.count - 1] += bytes;
    return trend != NULL;
}

bool history_regroup(struct history *history, uint32_t (*rename)(void *state, uint32_t site),
                     void *state)
{
    struct history grouped = {0};
    ARRAY_EACH(trend, &history->trends) {
        uint32_t site = rename(state, trend->site);
        struct trend *sum = site ? trend_of(&grouped, site) : NULL;
        if (!sum) {
            history_free(&grouped);
            return false;
        }
        for (size_t i = 0; i < history->times_ns.count; i++)
            sum->bytes[i] += trend->bytes[i];
    }
    ARRAY_FREE(&history->trends);
    map_free(&history->trends_by_site);
    history->trends = grouped.trends;
    history->trends_by_site = grouped.trends_by_site;
    return true;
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

static double growth_throughout(const uint64_t *times_ns, const double *bytes, size_t count,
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

static double highest_of(const double *bytes, size_t count)
{
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, bytes[i]);
    return highest;
}

/* A leak may begin at any time, so the last half and the last quarter are judged too. They must
 * clear all that came before, which the last tooth of a sawtooth does not. */
double steady_growth(const uint64_t *times_ns, const double *bytes, size_t count,
                     double interval_bytes)
{
    double growth = growth_throughout(times_ns, bytes, count, interval_bytes);
    for (size_t part = 2; growth == 0 && part <= QUARTERS && count / part >= LEAST_LATE_POINTS;
         part *= 2) {
        size_t first = count - count / part;
        if (bytes[count - 1] > 1.1 * highest_of(bytes, first))
            growth =
                growth_throughout(times_ns + first, bytes + first, count - first, interval_bytes);
    }
    return growth;
}
