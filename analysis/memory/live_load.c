/* Follows each sampled object from its record to its death. A collection costs only as much as the
 * rows that changed since the last one described. */
#include <math.h>

#include "analysis/load/samples.h"
#include "analysis/memory/live_join.h"
#include "base/common.h"
#include "base/units.h"
#include "formats/heap_records.h"

static struct live_part *part_of(struct loader *loader)
{
    return loader_part(loader, PART_LIVE, sizeof(struct live_part));
}

/* NULL when memory ran out. */
static struct live_stretch *stretch_of(struct loader *loader, uint32_t process)
{
    struct live_part *part = part_of(loader);
    if (!part)
        return NULL;
    uint64_t position = map_get(&part->stretches_by_process, process);
    if (position)
        return &part->stretches.items[position - 1];
    uint32_t pid = loader->profile->processes.items[process].pid;
    struct live_stretch stretch = {.process = process,
                                   .previous_of_pid =
                                       (uint32_t)map_get(&part->stretches_by_pid, pid),
                                   .start_unix_ns = loader->start_unix_ns,
                                   .end_unix_ns = UINT64_MAX,
                                   .scale = 1};
    bool ok = ARRAY_PUSH(&part->stretches, stretch) &&
              map_put(&part->stretches_by_process, process, part->stretches.count) &&
              map_put(&part->stretches_by_pid, pid, part->stretches.count);
    return ok ? &part->stretches.items[part->stretches.count - 1] : NULL;
}

/* Growth is judged over the whole run, so the history moves on to the new file. */
static void continue_history(const struct profile *profile, struct live_part *part,
                             struct live_stretch *stretch)
{
    stretch->is_continued = true;
    for (uint32_t at = stretch->previous_of_pid; at && !stretch->rows.count;) {
        struct live_stretch *earlier = &part->stretches.items[at - 1];
        at = earlier->previous_of_pid;
        if (!earlier->history.times_ns.count || !live_stretch_continues(profile, stretch, earlier))
            continue;
        history_free(&stretch->history);
        stretch->history = earlier->history;
        earlier->history = (struct history){0};
        return;
    }
}

/* Its index + 1, or 0 when memory ran out. */
static uint32_t row_of(struct live_part *part, struct live_stretch *stretch,
                       const struct loaded_sample *sample)
{
    uint64_t key = map_pair(sample->stack, sample->context);
    uint64_t position = map_get(&part->rows_by_key, key);
    if (position)
        return (uint32_t)position;
    struct live_row row = {.stack = sample->stack, .context = sample->context};
    bool ok =
        ARRAY_PUSH(&stretch->rows, row) && map_put(&part->rows_by_key, key, stretch->rows.count);
    return ok ? (uint32_t)stretch->rows.count : 0;
}

/* `sign` is 1 for a birth and -1 for a death. */
static void change_amount(struct live_amount *amount, const struct followed_object *object,
                          int sign)
{
    double bytes = sign * object->bytes;
    amount->samples += (uint64_t)sign;
    amount->bytes += bytes;
    amount->objects += sign * object->objects;
    amount->variance += bytes * object->bytes * (1 - 1 / object->objects);
    amount->birth_sum += bytes * (double)object->birth;
    amount->allocated_bytes += sign > 0 ? bytes : 0;
    /* Rounding must not leave a remainder where nothing is left. */
    if (!amount->samples)
        *amount = (struct live_amount){.allocated_bytes = amount->allocated_bytes};
}

static bool change_stretch(struct live_stretch *stretch, const struct followed_object *object,
                           int sign)
{
    stretch->all_bytes += sign * object->bytes;
    if (!object->row)
        return true;
    struct live_row *row = &stretch->rows.items[object->row - 1];
    stretch->selected_bytes += sign * object->bytes;
    change_amount(&row->now, object, sign);
    bool is_listed = row->has_changed;
    row->has_changed = true;
    return is_listed || ARRAY_PUSH(&stretch->changed_rows, object->row - 1);
}

static bool remember(struct live_part *part, uint64_t id, const struct followed_object *object)
{
    uint32_t slot = part->first_free;
    if (slot) {
        part->first_free = part->objects.items[slot - 1].stretch;
        part->objects.items[slot - 1] = *object;
    } else if (part->objects.count < UINT32_MAX && ARRAY_PUSH(&part->objects, *object)) {
        slot = (uint32_t)part->objects.count;
    }
    return slot && map_put(&part->slots_by_id, id, slot);
}

/* Until the file has a collection of its own, the last one before it describes the process. */
static void describe_carried(struct live_stretch *stretch, const struct followed_object *object)
{
    stretch->is_described = true;
    stretch->moment.live_bytes += object->bytes;
    change_amount(&stretch->rows.items[object->row - 1].described, object, 1);
}

static bool on_object(struct loader *loader, const struct loaded_sample *sample, bool is_carried)
{
    struct live_stretch *stretch = stretch_of(loader, sample->process);
    if (!stretch)
        return false;
    struct live_part *part = part_of(loader);
    if (is_carried && !stretch->is_continued)
        continue_history(loader->profile, part, stretch);
    struct followed_object object = {.bytes = sample->bytes,
                                     .objects = sample->objects,
                                     .born_ns = sample->time_ns,
                                     .birth = stretch->collections - sample->collections_survived,
                                     .stretch = (uint32_t)(stretch - part->stretches.items)};
    if (sample->is_selected && sample->is_in_time) {
        object.row = row_of(part, stretch, sample);
        if (!object.row)
            return false;
        if (object.birth < 0 && !stretch->collections)
            describe_carried(stretch, &object);
        else
            stretch->moment.allocated_since_bytes += object.bytes;
    }
    return remember(part, sample->object_id, &object) && change_stretch(stretch, &object, 1);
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
    change_amount(described, object, -1);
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
    change_amount(&row->described, heir, 1);
    stretch->moment.live_bytes += heir->bytes;
    stretch->moment.allocated_since_bytes =
        fmax(stretch->moment.allocated_since_bytes - heir->bytes, 0);
    return true;
}

static bool keep_lifetime(struct loader *loader, const struct live_stretch *stretch,
                          const struct followed_object *object, uint64_t freed_ns)
{
    if (!loader->selection->keep_events || !object->row || object->birth >= stretch->collections)
        return true;
    const struct live_row *row = &stretch->rows.items[object->row - 1];
    struct lifetime lifetime = {.born_ns = object->born_ns,
                                .freed_ns = freed_ns,
                                .stack = row->stack,
                                .context = row->context,
                                .birth = object->birth,
                                .death = stretch->collections,
                                .bytes = object->bytes,
                                .objects = object->objects};
    return ARRAY_PUSH(&loader->profile->lifetimes, lifetime);
}

static bool load_deaths(struct loader *loader, struct live_part *part, struct record *record)
{
    bool was_freed = record_uint(record, 1) != 0;
    bool amends_description = was_freed && !loader->selection->at_peak &&
                              selection_has_time(loader->selection, record->time_ns);
    msgpack_object_array ids = record_field(record, 2, MSGPACK_OBJECT_ARRAY).via.array;
    for (uint32_t i = 0; i < ids.size; i++) {
        uint64_t id = record_value(record, &ids.ptr[i], loader->last_object_id + 1);
        uint32_t slot = (uint32_t)map_remove(&part->slots_by_id, id);
        if (!slot)
            continue;
        struct followed_object *object = &part->objects.items[slot - 1];
        struct live_stretch *stretch = &part->stretches.items[object->stretch];
        if (!change_stretch(stretch, object, -1))
            return false;
        bool is_left_out = amends_description && is_survivor(stretch, object);
        if (is_left_out && record->field_count > 3)
            is_left_out = follow_move(part, object, record_uint(record, 3));
        else if (is_left_out)
            stretch->moment.freed_since_bytes += leave_out(stretch, object);
        if (!keep_lifetime(loader, stretch, object,
                           is_left_out ? loader->time_offset_ns + record->time_ns : UINT64_MAX))
            return false;
        stretch->collected_bytes += was_freed ? 0 : object->bytes;
        *object = (struct followed_object){.stretch = part->first_free};
        part->first_free = slot;
    }
    return true;
}

static bool note_snapshot(struct loader *loader, struct record *record)
{
    struct live_stretch *stretch = stretch_of(loader, loaded_process(loader, record, 0));
    if (!stretch)
        return false;
    uint64_t collection = record_uint(record, 2);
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

static void describe(struct live_stretch *stretch, const struct collection *collection,
                     double scale)
{
    ARRAY_EACH(index, &stretch->changed_rows) {
        struct live_row *row = &stretch->rows.items[*index];
        row->described = row->now;
        row->has_changed = false;
    }
    stretch->changed_rows.count = 0;
    stretch->is_described = true;
    stretch->described_collections = stretch->collections;
    stretch->scale = scale;
    stretch->moment = (struct live_moment){.is_in_file = true,
                                           .number = collection->number,
                                           .time_ns = collection->time_ns,
                                           .live_bytes = stretch->selected_bytes};
}

static bool note_in_history(struct live_stretch *stretch, uint64_t time_ns, double scale)
{
    if (!history_takes_collection(&stretch->history))
        return true;
    bool ok = history_add_point(&stretch->history, time_ns, scale);
    ARRAY_EACH(row, &stretch->rows)
        ok = ok && (!row->now.samples ||
                    history_add_bytes(&stretch->history, row->stack, row->now.bytes));
    return ok;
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
        describe(stretch, collection, scale);
    return note_in_history(stretch, collection->time_ns, scale);
}

static void forget_file(struct live_part *part)
{
    ARRAY_FREE(&part->objects);
    map_free(&part->slots_by_id);
    map_free(&part->rows_by_key);
    map_free(&part->stretches_by_process);
    part->first_free = 0;
}

static bool on_file_end(struct loader *loader)
{
    struct live_part *part = part_of(loader);
    if (!part)
        return false;
    ARRAY_EACH(object, &part->objects)
        if (object->row &&
            !keep_lifetime(loader, &part->stretches.items[object->stretch], object, UINT64_MAX))
            return false;
    forget_file(part);
    bool ok = live_join_file(loader, part);
    part->first_stretch = part->stretches.count;
    return ok;
}

static uint32_t site_of_stack(void *argument, uint32_t stack)
{
    struct profile *profile = argument;
    struct live_part *part = profile->parts[PART_LIVE];
    return site_index_add(&part->sites, profile, stack);
}

static bool on_finish(struct profile *profile)
{
    struct live_part *part = profile->parts[PART_LIVE];
    if (!part)
        return true;
    ARRAY_EACH(stretch, &part->stretches) {
        ARRAY_EACH(row, &stretch->rows)
            if (!(row->site = site_of_stack(profile, row->stack)))
                return false;
        if (!history_regroup(&stretch->history, site_of_stack, profile))
            return false;
    }
    return true;
}

/* A program that hardly collects, as Nix with its large first heap, ends far from that moment. */
static bool add_doubts(struct profile *profile)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    if (!part || part->is_at_peak)
        return true;
    double since_bytes = 0;
    ARRAY_EACH(stretch, &part->stretches)
        since_bytes += live_stretch_counts(stretch) ? stretch->moment.allocated_since_bytes : 0;
    if (since_bytes <= profile->measures[MEASURE_ALLOCATED].total / 2 ||
        profile->settings.collect_at_exit)
        return true;
    return profile_warn(profile,
                        "Live bytes leave out the %s allocated after the last collection; "
                        "record with --collect-at-exit.",
                        format_bytes(since_bytes).text);
}

static void free_part(void *argument)
{
    struct live_part *part = argument;
    forget_file(part);
    ARRAY_EACH(stretch, &part->stretches) {
        ARRAY_FREE(&stretch->rows);
        ARRAY_FREE(&stretch->changed_rows);
        history_free(&stretch->history);
    }
    ARRAY_FREE(&part->stretches);
    ARRAY_FREE(&part->reclaimed_bytes);
    map_free(&part->stretches_by_pid);
    site_index_free(&part->sites);
    free(part);
}

const struct part_loader live_loader = {.on_record = on_record,
                                        .on_object = on_object,
                                        .on_collection = on_collection,
                                        .on_file_end = on_file_end,
                                        .on_finish = on_finish,
                                        .add_doubts = add_doubts,
                                        .free = free_part};
