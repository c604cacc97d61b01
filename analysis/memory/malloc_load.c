/* What malloc's blocks add to live_follow.c. Their deaths are known at once, so any moment can be
 * described: the end of the selection, or the peak. */
#include "analysis/load/samples.h"
#include "analysis/memory/live_follow.h"
#include "base/common.h"

static const uint64_t history_period_ns = 20 * NS_PER_MS;

static struct live_part *part_of(struct loader *loader)
{
    return loader_part(loader, PART_MALLOC, sizeof(struct live_part));
}

static bool is_past_selection(const struct loader *loader, const struct record *record)
{
    return loader->selection->to_ns && record->time_ns >= loader->selection->to_ns;
}

static void note_peak(const struct loader *loader, struct live_stretch *stretch)
{
    /* Half a byte, so that rounding does not move the peak along a plateau. */
    if (stretch->selected_bytes <= stretch->peak_bytes + 0.5)
        return;
    stretch->peak_bytes = stretch->selected_bytes;
    if (loader->selection->at_peak)
        live_describe(stretch, 0, stretch->changed_ns, 1);
}

/* Call before the change that the record makes. */
static bool move_clock(const struct loader *loader, struct live_stretch *stretch,
                       const struct record *record)
{
    stretch->changed_ns = max_u64(stretch->changed_ns, loader->time_offset_ns + record->time_ns);
    stretch->collections = (int64_t)((stretch->changed_ns - loader->time_offset_ns) / NS_PER_MS);
    if (stretch->changed_ns - stretch->noted_ns < history_period_ns ||
        !selection_has_time(loader->selection, record->time_ns))
        return true;
    stretch->noted_ns = stretch->changed_ns;
    return live_note_in_history(stretch, stretch->changed_ns, 1);
}

static bool load_block(struct loader *loader, struct live_part *part, struct record *record)
{
    bool is_carried = record->type == RECORD_MALLOC_CARRIED;
    struct loaded_sample sample;
    record->time_ns = is_carried ? 0 : record_time_ns(record, 0);
    if (!load_sampled_bytes(loader, record, 1, is_carried ? MEASURE_MALLOC_LIVE : MEASURE_MALLOC,
                            &sample))
        return false;
    sample.object_id = ++part->last_block_id;
    if (is_carried)
        sample.collections_survived =
            (uint32_t)min_u64(record_time_ns(record, 0) / NS_PER_MS, UINT32_MAX);
    if (record->is_malformed || is_past_selection(loader, record))
        return true;
    struct live_stretch *stretch = live_stretch_of(loader, part, sample.process);
    return stretch && (is_carried || move_clock(loader, stretch, record)) &&
           live_follow(loader, part, stretch, &sample, is_carried);
}

static bool load_free(struct loader *loader, struct live_part *part, struct record *record)
{
    record->time_ns = record_time_ns(record, 0);
    uint64_t id = record_uint(record, 1);
    uint64_t slot = map_get(&part->slots_by_id, id);
    if (!slot || is_past_selection(loader, record))
        return true;
    struct followed_object *object = &part->objects.items[slot - 1];
    struct live_stretch *stretch = &part->stretches.items[object->stretch];
    note_peak(loader, stretch);
    if (!move_clock(loader, stretch, record) || !live_bury(part, id, &object) ||
        !live_keep_lifetime(loader, part, object, loader->time_offset_ns + record->time_ns))
        return false;
    live_release(part, object);
    return true;
}

static bool on_record(struct loader *loader, struct record *record)
{
    if (record->type < RECORD_MALLOC || record->type > RECORD_MALLOC_FREE)
        return true;
    struct live_part *part = part_of(loader);
    return part &&
           (record->type == RECORD_MALLOC_FREE ? load_free : load_block)(loader, part, record);
}

static bool on_file_end(struct loader *loader)
{
    struct live_part *part = loader->profile->parts[PART_MALLOC];
    if (!part)
        return true;
    uint64_t end_ns = (uint64_t)loader->reader.time_us * NS_PER_US;
    if (loader->selection->to_ns)
        end_ns = min_u64(end_ns, loader->selection->to_ns);
    for (size_t i = part->first_stretch; i < part->stretches.count; i++) {
        struct live_stretch *stretch = &part->stretches.items[i];
        note_peak(loader, stretch);
        if (loader->selection->at_peak || !stretch->rows.count)
            continue;
        stretch->collections = (int64_t)max_u64((uint64_t)stretch->collections, end_ns / NS_PER_MS);
        live_describe(stretch, 0, loader->time_offset_ns + end_ns, 1);
    }
    part->last_block_id = 0;
    return live_end_file(loader, part, MEASURE_MALLOC_LIVE);
}

static bool on_finish(struct profile *profile)
{
    return live_finish(profile, profile->parts[PART_MALLOC]);
}

const struct part_loader malloc_loader = {.on_record = on_record,
                                          .on_file_end = on_file_end,
                                          .on_finish = on_finish,
                                          .free = live_part_free};
