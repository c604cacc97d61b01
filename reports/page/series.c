#include "reports/page/series.h"

#include <string.h>

#include "analysis/model/measures.h"
#include "base/common.h"
#include "reports/page/collections.h"

/* A large profile gets fewer ticks, so that more of its samples share an entry. */
enum {
    MOST_TICKS = 1000000,
    MOST_TICKS_IF_LARGE = 10000,
    LARGE_EVENTS = 2000000
};

enum {
    ENTRY_TICK,
    ENTRY_ROW,
    ENTRY_VALUE,
    ENTRY_SAMPLES
};

enum {
    LIFETIME_COLUMNS = 7
};

struct row_state {
    size_t entry;     /* the index + 1 of its latest */
    double remainder; /* of rounding, which its next sample makes up for */
};

struct series {
    struct columns entries;
    ARRAY(struct row_state) rows;
};

static uint64_t least_tick_ns(const struct profile *profile)
{
    const struct file_span *spans = profile->file_spans.items;
    size_t count = profile->file_spans.count;
    bool is_large =
        profile->events.count > LARGE_EVENTS || profile->collections.count > MOST_COLLECTIONS;
    return (count ? excess(spans[count - 1].to_ns, spans[0].from_ns) : 0) /
           (is_large ? MOST_TICKS_IF_LARGE : MOST_TICKS);
}

uint64_t page_tick_ns(const struct report *report)
{
    uint64_t least_ns =
        max_u64(least_tick_ns(report->profile), report->base ? least_tick_ns(report->base) : 0);
    uint64_t tick_ns = NS_PER_US;
    while (tick_ns < least_ns)
        tick_ns *= 10;
    return tick_ns;
}

static void add_entry(struct series *series, int64_t tick, uint32_t row, double value,
                      int64_t samples)
{
    while (!series->entries.failed && series->rows.count <= row)
        series->entries.failed = !ARRAY_PUSH(&series->rows, (struct row_state){0});
    if (series->entries.failed)
        return;
    struct row_state *state = &series->rows.items[row];
    int64_t *latest = state->entry ? columns_row(&series->entries, state->entry - 1) : NULL;
    bool joins = latest && latest[ENTRY_TICK] == tick;
    double sum = value + state->remainder + (joins ? (double)latest[ENTRY_VALUE] : 0);
    int64_t whole = columns_whole(sum);
    state->remainder = sum - (double)whole;
    if (joins) {
        latest[ENTRY_VALUE] = whole;
        latest[ENTRY_SAMPLES] += samples;
    } else {
        state->entry = COLUMNS_ADD(&series->entries, tick, row, whole, samples) + 1;
    }
}

bool page_measure_write(struct page_rows *rows, enum measure_kind kind, uint64_t tick_ns,
                        struct json *json)
{
    struct series series = {.entries.names = "+tick row value samples"};
    ARRAY_EACH(event, &rows->profile->events)
        if (event->measure == kind)
            add_entry(&series, (int64_t)(event->time_ns / tick_ns),
                      page_row(rows, kind, event->stack, event->context), event->value, 1);
    /* What is live has no events: these are its figures for the whole run. */
    ARRAY_EACH(row, &rows->profile->measures[kind].rows)
        if (measure_is_live(kind))
            add_entry(&series, 0, page_row(rows, kind, row->stack, row->context), row->value,
                      (int64_t)row->samples);
    bool ok = columns_write(&series.entries, json, measure_name(kind));
    columns_free(&series.entries);
    ARRAY_FREE(&series.rows);
    return ok;
}

static int compare_lifetimes(const void *a, const void *b)
{
    const int64_t *one = a, *other = b;
    return *one != *other ? COMPARE(*one, *other) : memcmp(a, b, LIFETIME_COLUMNS * sizeof *one);
}

/* Times are in microseconds, since malloc's peak may last less than a tick. `life` is -1 for an
 * object that was not freed by hand. */
bool page_lifetimes_write(struct page_rows *rows, enum measure_kind kind, struct json *json)
{
    struct columns table = {.names = "+born life row +birth survived bytes size"};
    ARRAY_EACH(each, &rows->profile->lifetimes) {
        if (each->is_malloc != measure_is_malloc(kind))
            continue;
        int64_t born_us = (int64_t)(each->born_ns / NS_PER_US);
        uint64_t life_us = excess(each->freed_ns, each->born_ns) / NS_PER_US;
        COLUMNS_ADD(&table, born_us, each->freed_ns == UINT64_MAX ? -1 : (int64_t)life_us,
                    page_row(rows, kind, each->stack, each->context),
                    each->is_malloc ? 0 : each->birth,
                    each->is_malloc ? 0 : each->death - each->birth, columns_whole(each->bytes),
                    columns_whole(each->bytes / each->objects));
    }
    /* In order of birth, the steps are small. */
    if (table.rows)
        qsort(table.values.items, table.rows, LIFETIME_COLUMNS * sizeof(int64_t),
              compare_lifetimes);
    bool ok = columns_write(&table, json, measure_is_malloc(kind) ? "blocks" : "lifetimes");
    columns_free(&table);
    return ok;
}
