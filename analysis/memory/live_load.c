/* What the collector's objects add to live_follow.c: deaths, moves and collections. */
#include <math.h>

#include "analysis/load/samples.h"
#include "analysis/memory/live_follow.h"
#include "analysis/model/live_advice.h"
#include "base/common.h"
#include "base/units.h"
#include "formats/heap_records.h"

static struct live_part *part_of(struct loader *loader)
{
    return loader_part(loader, PART_LIVE, sizeof(struct live_part));
}

static struct live_stretch *stretch_of(struct loader *loader, uint32_t process)
{
    return live_stretch_of(loader, part_of(loader), process);
}

static bool on_object(struct loader *loader, const struct loaded_sample *sample, bool is_carried)
{
    struct live_stretch *stretch = stretch_of(loader, sample->process);
    return stretch && live_follow(loader, part_of(loader), stretch, sample, is_carried);
}

static bool is_survivor(const struct live_stretch *stretch, const struct followed_object *object)
{
    return stretch->is_described && object->birth < stretch->described_collections;
}

/* Returns the bytes that it had in the description. */
static double leave_out(struct live_stretch *stretch, const struct followed_object *object)
{
    struct live_amount *described =
        object->row ? &stretch->rows.items[object->row - 1].described : NULL;
    if (!described || !described->samples)
        return 0;
    live_amount_change(described, object, -1);
    stretch->moment.live_bytes -= object->bytes;
    return object->bytes;
}

/* A survivor that realloc moved lives on in the new object, which takes over its age. Where that
 * one was not sampled, the old one goes on standing for it, and the result is false. */
static bool follow_move(struct live_part *part, const struct followed_object *object,
                        uint64_t heir_id)
{
    struct live_stretch *stretch = &part->stretches.items[object->stretch];
    uint64_t slot = map_get(&part->slots_by_id, heir_id);
    struct followed_object *heir = slot ? &part->objects.items[slot - 1] : NULL;
    if (!heir || heir->stretch != object->stretch)
        return false;
    leave_out(stretch, object);
    if (!heir->row || is_survivor(stretch, heir))
        return true;
    struct live_row *row = &stretch->rows.items[heir->row - 1];
    row->now.birth_sum += heir->bytes * (double)(object->birth - heir->birth);
    heir->birth = object->birth;
    live_amount_change(&row->described, heir, 1);
    stretch->moment.live_bytes += heir->bytes;
    stretch->moment.allocated_since_bytes =
        fmax(stretch->moment.allocated_since_bytes - heir->bytes, 0);
    return true;
}

static bool load_deaths(struct loader *loader, struct live_part *part, struct record *record)
{
    bool was_freed = record_uint(record, 1) != 0;
    bool amends_description = was_freed && !loader->selection->at_peak &&
                              selection_has_time(loader->selection, record->time_ns);
    msgpack_object_array ids = record_field(record, 2, MSGPACK_OBJECT_ARRAY).via.array;
    for (uint32_t i = 0; i < ids.size; i++) {
        uint64_t id = record_value(record, &ids.ptr[i], loader->last_object_id + 1);
        struct followed_object *object;
        if (!live_bury(part, id, &object))
            return false;
        if (!object)
            continue;
        struct live_stretch *stretch = &part->stretches.items[object->stretch];
        bool is_left_out = amends_description && is_survivor(stretch, object);
        if (is_left_out && record->field_count > 3)
            is_left_out = follow_move(part, object, record_uint(record, 3));
        else if (is_left_out)
            stretch->moment.freed_since_bytes += leave_out(stretch, object);
        if (!live_keep_lifetime(loader, part, object,
                                is_left_out ? loader->time_offset_ns + record->time_ns
                                            : UINT64_MAX))
            return false;
        stretch->collected_bytes += was_freed ? 0 : object->bytes;
        live_release(part, object);
    }
    return true;
}

static bool note_snapshot(struct loader *loader, struct record *record)
{
    struct live_stretch *stretch = stretch_of(loader, loaded_process(loader, record, 0));
    if (!stretch)
        return false;
    uint64_t collection = record_uint(record, 2);
    part_of(loader)->latest_snapshot_bytes = record_uint(record, 5);
    if (collection >= stretch->snapshot_collection) {
        stretch->snapshot_collection = collection;
        stretch->snapshot_bytes = record_uint(record, 5);
    }
    return true;
}

static bool on_record(struct loader *loader, struct record *record)
{
    if (record->type == RECORD_SNAPSHOT)
        return note_snapshot(loader, record);
    if (record->type != RECORD_DEATHS)
        return true;
    struct live_part *part = part_of(loader);
    return part && load_deaths(loader, part, record);
}

static bool on_collection(struct loader *loader, const struct loaded_sample *sample,
                          struct collection *collection)
{
    const struct profile *profile = loader->profile;
    struct live_stretch *stretch = stretch_of(loader, sample->process);
    struct live_part *part = part_of(loader);
    /* If the collection is not selected, the next one takes its place in the array. */
    if (!stretch || !ARRAY_RESERVE(&part->reclaimed_bytes, profile->collections.count + 1))
        return false;
    part->reclaimed_bytes.items[profile->collections.count] = stretch->collected_bytes;
    stretch->collected_bytes = 0;
    stretch->collections++;
    /* One sample may stand for more than a small heap holds. */
    double heap_bytes = (double)excess(collection->heap_bytes, collection->unmapped_bytes);
    bool is_too_much = loader->caps_live && heap_bytes > 0 && stretch->all_bytes > heap_bytes;
    double scale = is_too_much ? heap_bytes / stretch->all_bytes : 1;
    collection->live_bytes = is_too_much               ? heap_bytes
                             : stretch->all_bytes >= 1 ? stretch->all_bytes
                                                       : 0;
    collection->live_scale = scale;
    collection->ordinal = stretch->collections;
    if (!collection_is_selected(loader, sample))
        return true;
    /* Half a byte, so that rounding does not move the peak along a plateau. */
    if (!loader->selection->at_peak || !stretch->is_described ||
        stretch->selected_bytes * scale > stretch->moment.live_bytes * stretch->scale + 0.5)
        live_describe(stretch, collection->number, collection->time_ns, scale);
    return live_note_in_history(stretch, collection->time_ns, scale);
}

static bool on_file_end(struct loader *loader)
{
    struct live_part *part = part_of(loader);
    return part && live_end_file(loader, part, MEASURE_LIVE);
}

static bool on_finish(struct profile *profile)
{
    return live_finish(profile, profile->parts[PART_LIVE]);
}

/* A program that hardly collects, as Nix with its large first heap, ends far from that moment. */
static bool add_doubts(struct profile *profile)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    if (!part || part->is_at_peak)
        return true;
    if (profile->settings.collect_at_exit)
        return !profile_is_of_nix(profile) ||
               profile_warn(profile,
                            "Nix drops its data before it exits, so --collect-at-exit may find "
                            "none; record with %s instead.",
                            live_remedy(profile));
    double since_bytes = 0;
    ARRAY_EACH(stretch, &part->stretches)
        since_bytes += live_stretch_counts(stretch) ? stretch->moment.allocated_since_bytes : 0;
    if (since_bytes <= profile->measures[MEASURE_ALLOCATED].total / 2)
        return true;
    return profile_warn(profile,
                        "Live bytes leave out the %s allocated after the last collection; "
                        "record with %s.",
                        format_bytes(since_bytes).text, live_remedy(profile));
}

const struct part_loader live_loader = {.on_record = on_record,
                                        .on_object = on_object,
                                        .on_collection = on_collection,
                                        .on_file_end = on_file_end,
                                        .on_finish = on_finish,
                                        .add_doubts = add_doubts,
                                        .free = live_part_free};
