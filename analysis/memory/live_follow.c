#include "analysis/memory/live_follow.h"

#include "analysis/memory/live_join.h"
#include "base/common.h"

struct live_stretch *live_stretch_of(struct loader *loader, struct live_part *part,
                                     uint32_t process)
{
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

void live_amount_change(struct live_amount *amount, const struct followed_object *object, int sign)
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
    live_amount_change(&row->now, object, sign);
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
    live_amount_change(&stretch->rows.items[object->row - 1].described, object, 1);
}

bool live_follow(struct loader *loader, struct live_part *part, struct live_stretch *stretch,
                 const struct loaded_sample *sample, bool is_carried)
{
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

bool live_bury(struct live_part *part, uint64_t id, struct followed_object **object)
{
    uint64_t slot = map_remove(&part->slots_by_id, id);
    *object = slot ? &part->objects.items[slot - 1] : NULL;
    return !*object || change_stretch(&part->stretches.items[(*object)->stretch], *object, -1);
}

bool live_keep_lifetime(struct loader *loader, const struct live_part *part,
                        const struct followed_object *object, uint64_t freed_ns)
{
    if (!loader->selection->keep_events || !object->row)
        return true;
    const struct live_stretch *stretch = &part->stretches.items[object->stretch];
    const struct live_row *row = &stretch->rows.items[object->row - 1];
    struct lifetime lifetime = {.born_ns = object->born_ns,
                                .freed_ns = freed_ns,
                                .stack = row->stack,
                                .context = row->context,
                                .birth = object->birth,
                                .death = stretch->collections,
                                .bytes = object->bytes,
                                .objects = object->objects,
                                .is_malloc = part == loader->profile->parts[PART_MALLOC]};
    return (!lifetime.is_malloc && lifetime.birth >= lifetime.death) ||
           ARRAY_PUSH(&loader->profile->lifetimes, lifetime);
}

void live_release(struct live_part *part, struct followed_object *object)
{
    *object = (struct followed_object){.stretch = part->first_free};
    part->first_free = (uint32_t)(object - part->objects.items) + 1;
}

void live_describe(struct live_stretch *stretch, uint64_t number, uint64_t time_ns, double scale)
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
                                           .number = number,
                                           .time_ns = time_ns,
                                           .live_bytes = stretch->selected_bytes};
}

bool live_note_in_history(struct live_stretch *stretch, uint64_t time_ns, double scale)
{
    if (!history_takes_collection(&stretch->history))
        return true;
    bool ok = history_add_point(&stretch->history, time_ns, scale);
    ARRAY_EACH(row, &stretch->rows)
        ok = ok && (!row->now.samples ||
                    history_add_bytes(&stretch->history, row->stack, row->now.bytes));
    return ok;
}

static void forget_file(struct live_part *part)
{
    ARRAY_FREE(&part->objects);
    map_free(&part->slots_by_id);
    map_free(&part->rows_by_key);
    map_free(&part->stretches_by_process);
    part->first_free = 0;
}

bool live_end_file(struct loader *loader, struct live_part *part, enum measure_kind kind)
{
    ARRAY_EACH(object, &part->objects)
        if (!live_keep_lifetime(loader, part, object, UINT64_MAX))
            return false;
    forget_file(part);
    bool ok = live_join_file(loader, part, kind);
    part->first_stretch = part->stretches.count;
    return ok;
}

struct site_finder {
    const struct profile *profile;
    struct site_index *sites;
};

static uint32_t site_of_stack(void *argument, uint32_t stack)
{
    const struct site_finder *finder = argument;
    return site_index_add(finder->sites, finder->profile, stack);
}

bool live_finish(const struct profile *profile, struct live_part *part)
{
    if (!part)
        return true;
    struct site_finder finder = {profile, &part->sites};
    ARRAY_EACH(stretch, &part->stretches) {
        ARRAY_EACH(row, &stretch->rows)
            if (!(row->site = site_of_stack(&finder, row->stack)))
                return false;
        if (!history_regroup(&stretch->history, site_of_stack, &finder))
            return false;
    }
    return true;
}

void live_part_free(void *argument)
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
