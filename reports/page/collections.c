#include "reports/page/collections.h"

#include <string.h>

#include "analysis/memory/gc.h"
#include "base/common.h"

/* The scale of live bytes is in these units. */
static const double scale_unit = 1e-12;

/* An entry describes the last of its collections, but for these columns. */
enum {
    ENTRY_TICK,
    ENTRY_COUNT,
    ENTRY_PAUSE,
    ENTRY_LONGEST,
    ENTRY_HEAP
};

enum {
    SHARE_TICK,
    SHARE_SITE,
    SHARE_BYTES,
    SHARE_PAUSE
};

static void join_entries(int64_t *earlier, int64_t *later, size_t size)
{
    later[ENTRY_COUNT] += earlier[ENTRY_COUNT];
    later[ENTRY_PAUSE] = columns_whole((double)later[ENTRY_PAUSE] + (double)earlier[ENTRY_PAUSE]);
    for (int column = ENTRY_LONGEST; column <= ENTRY_HEAP; column++)
        later[column] = later[column] > earlier[column] ? later[column] : earlier[column];
    memcpy(earlier, later, size);
}

/* `latest` is the index + 1 of the process's latest entry. Unknown bytes are -1. */
static void add_collection(struct columns *table, struct page_rows *rows, uint64_t tick_ns,
                           size_t index, uint32_t *latest)
{
    const struct profile *profile = rows->profile;
    const struct collection *gc = &profile->collections.items[index];
    int64_t entry[] = {(int64_t)(gc->time_ns / tick_ns),
                       1,
                       columns_whole((double)gc->pause_ns),
                       columns_whole((double)gc->longest_pause_ns),
                       columns_whole((double)excess(gc->heap_bytes, gc->unmapped_bytes)),
                       profile->settings.alloc_interval ? columns_whole(gc->live_bytes) : -1,
                       gc->resident_bytes ? columns_whole((double)gc->resident_bytes) : -1,
                       gc->process,
                       columns_whole((double)gc->number),
                       gc->ordinal,
                       columns_whole(gc->live_scale / scale_unit),
                       page_site(rows, MEASURE_COLLECTIONS, gc->stack)};
    int64_t *earlier = *latest && !table->failed ? columns_row(table, *latest - 1) : NULL;
    if (profile->collections.count > MOST_COLLECTIONS && earlier &&
        earlier[ENTRY_TICK] == entry[ENTRY_TICK])
        join_entries(earlier, entry, sizeof entry);
    else
        *latest = columns_add(table, entry, sizeof entry) + 1;
}

static bool write_collections(struct page_rows *rows, uint64_t tick_ns, struct json *json)
{
    const struct profile *profile = rows->profile;
    struct columns table = {.names = "+tick count pause longest +heap +live +resident process "
                                     "+number +ordinal +scale site"};
    uint32_t *latest = calloc(profile->processes.count, sizeof *latest);
    for (size_t i = 0; latest && i < profile->collections.count; i++)
        add_collection(&table, rows, tick_ns, i, &latest[profile->collections.items[i].process]);
    bool ok = latest && columns_write(&table, json, "collections");
    free(latest);
    columns_free(&table);
    return ok;
}

static bool write_shares(struct page_rows *rows, uint64_t tick_ns, struct json *json)
{
    const struct profile *profile = rows->profile;
    struct columns table = {.names = "+tick site bytes pause"};
    struct map latest = {0}; /* a site's stack, to the index + 1 of its latest entry */
    ARRAY_EACH(share, &gc_account_of(profile)->shares) {
        int64_t tick = (int64_t)(profile->collections.items[share->collection].time_ns / tick_ns);
        uint64_t known = map_get(&latest, share->stack);
        int64_t *entry = known && !table.failed ? columns_row(&table, known - 1) : NULL;
        if (entry && entry[SHARE_TICK] == tick) {
            entry[SHARE_BYTES] = columns_whole((double)entry[SHARE_BYTES] + share->bytes);
            entry[SHARE_PAUSE] = columns_whole((double)entry[SHARE_PAUSE] + share->pause_ns);
            continue;
        }
        int64_t site = entry ? entry[SHARE_SITE] : page_site(rows, MEASURE_ALLOCATED, share->stack);
        uint32_t added = COLUMNS_ADD(&table, tick, site, columns_whole(share->bytes),
                                     columns_whole(share->pause_ns));
        table.failed |= !map_put(&latest, share->stack, added + 1);
    }
    bool ok = columns_write(&table, json, "shares");
    map_free(&latest);
    columns_free(&table);
    return ok;
}

bool page_collections_write(struct page_rows *rows, uint64_t tick_ns, struct json *json)
{
    return write_collections(rows, tick_ns, json) && write_shares(rows, tick_ns, json);
}
