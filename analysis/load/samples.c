#include "analysis/load/samples.h"

#include <math.h>

#include "analysis/model/measures.h"
#include "analysis/model/size_classes.h"
#include "base/common.h"

bool stack_is_selected(const struct loader *loader, struct record *record, uint32_t index)
{
    uint32_t stack = record_id(record, index, loader->stacks.count);
    return selection_has_stack(loader->selection, loader->stacks.items[stack].matches);
}

struct loaded_sample loaded_sample(struct loader *loader, struct record *record, uint32_t index)
{
    struct profile *profile = loader->profile;
    struct loaded_context context =
        loader->contexts.items[record_id(record, index, loader->contexts.count)];
    uint32_t thread = profile->contexts.items[context.id].thread;
    record->is_malformed |= !context.id;
    struct loaded_sample sample = {
        .time_ns = loader->time_offset_ns + record->time_ns,
        .stack = loaded_stack(loader, record, index + 1),
        .context = context.id,
        .process = profile->threads.items[thread].process,
        .is_selected = context.id && context.has_labels &&
                       loader->threads_chosen.items[thread - loader->thread_base] &&
                       stack_is_selected(loader, record, index + 1),
        .is_in_time = selection_has_time(loader->selection, record->time_ns)};
    profile->is_filtered |= !sample.is_selected || !sample.is_in_time;
    return sample;
}

/* A file does not say when a process began or ended, so its samples have to. */
static void note_activity(struct loader *loader, const struct loaded_sample *sample,
                          uint64_t length_ns)
{
    struct process *process = &loader->profile->processes.items[sample->process];
    uint64_t file_ns = sample->time_ns - loader->time_offset_ns;
    loader->last_sample_ns = max_u64(loader->last_sample_ns, file_ns);
    if (!sample->is_in_time)
        return;
    uint64_t start_ns =
        sample->time_ns - min_u64(length_ns, excess(file_ns, loader->selection->from_ns));
    process->first_ns = process->last_ns ? min_u64(process->first_ns, start_ns) : start_ns;
    process->last_ns = max_u64(process->last_ns, sample->time_ns);
}

static bool add(struct loader *loader, enum measure_kind kind, const struct loaded_sample *sample,
                double value, double variance)
{
    struct profile *profile = loader->profile;
    if (!sample->is_selected || !sample->is_in_time)
        return true;
    struct weight weight = {sample->stack, sample->context, 1, value, sample->objects, variance};
    struct event event = {sample->time_ns, sample->stack, sample->context, value, kind};
    return measure_add(&profile->measures[kind], weight) &&
           (!loader->selection->keep_events || ARRAY_PUSH(&profile->events, event));
}

static bool load_time(struct loader *loader, struct record *record)
{
    struct loaded_sample sample = loaded_sample(loader, record, 1);
    double weight_ns =
        (double)(record->field_count > 3 ? record_uint(record, 3) : loader->period_ns);
    /* Wall records hold only the time off the processor, and one may stand for many looks. */
    bool is_cpu = record->type == RECORD_CPU;
    note_activity(loader, &sample, 0);
    double period_ns = (double)loader->period_ns;
    double variance =
        weight_ns * (is_cpu || period_ns == 0 ? weight_ns : fmin(weight_ns, period_ns));
    return (!is_cpu || add(loader, MEASURE_CPU, &sample, weight_ns, variance)) &&
           ((is_cpu && !loader->has_wall) ||
            add(loader, MEASURE_WALL, &sample, weight_ns, variance));
}

double sampling_chance(uint64_t size_bytes, uint64_t interval_bytes)
{
    return interval_bytes > 1 && size_bytes ? -expm1(-(double)size_bytes / (double)interval_bytes)
                                            : 1;
}

/* The flag lies where the selection has just looked, so most samples skip the set. */
static bool note_allocating_stack(struct loader *loader, uint32_t stack)
{
    struct loaded_stack *loaded = &loader->stacks.items[excess(stack, loader->stack_base)];
    bool is_known = loaded->has_allocated;
    loaded->has_allocated = true;
    return is_known || map_put(&loader->profile->allocating_stacks, stack, 1);
}

/* An object without a type moves to a context that has its size instead. */
static bool settle_type(struct loader *loader, struct loaded_sample *sample, uint64_t size_bytes)
{
    struct profile *profile = loader->profile;
    struct context context = profile->contexts.items[sample->context];
    if (!selection_wants_part(loader->selection, PART_HEAP) && !loader->selection->type.text)
        return true;
    if (!context_object_type(&context)) {
        context.size_class = size_class_of(size_bytes);
        uint64_t key = map_pair(sample->context, context.size_class);
        sample->context = (uint32_t)map_get(&loader->sized_contexts, key);
        if (!sample->context && (!(sample->context = profile_add_context(profile, context)) ||
                                 !map_put(&loader->sized_contexts, key, sample->context)))
            return false;
    }
    sample->is_selected &= selection_has_type(loader->selection, sample->stack, sample->context);
    profile->is_filtered |= !sample->is_selected;
    return true;
}

bool load_sampled_bytes(struct loader *loader, struct record *record, uint32_t index,
                        enum measure_kind kind, struct loaded_sample *sample)
{
    *sample = loaded_sample(loader, record, index);
    uint64_t size_bytes = record_uint(record, index + 2);
    double chance = sampling_chance(size_bytes, record_uint(record, index + 3));
    sample->objects = 1 / chance;
    sample->bytes = (double)size_bytes / chance;
    loader->has_end = false;
    if (record->is_malformed)
        return true;
    if (!note_allocating_stack(loader, sample->stack) ||
        (!measure_is_malloc(kind) && !settle_type(loader, sample, size_bytes)))
        return false;
    if (measure_is_live(kind))
        return true;
    note_activity(loader, sample, 0);
    return add(loader, kind, sample, sample->bytes, sample->bytes * sample->bytes * (1 - chance));
}

static bool load_object(struct loader *loader, struct record *record)
{
    bool is_carried = record->type == RECORD_CARRIED;
    struct loaded_sample sample;
    bool ok = load_sampled_bytes(loader, record, is_carried ? 0 : 1,
                                 is_carried ? MEASURE_LIVE : MEASURE_ALLOCATED, &sample);
    sample.object_id = ++loader->last_object_id;
    if (is_carried)
        sample.collections_survived = (uint32_t)record_uint(record, 4);
    if (!record->is_malformed)
        CALL_PARTS(ok, loader->parts, on_object, loader, &sample, is_carried);
    return ok;
}

bool collection_is_selected(const struct loader *loader, const struct loaded_sample *collection)
{
    return collection->is_in_time &&
           selection_has_process(loader->selection, loader->profile, collection->process);
}

static bool load_collection(struct loader *loader, struct record *record)
{
    struct loaded_sample sample = loaded_sample(loader, record, 1);
    struct collection gc = {.time_ns = sample.time_ns,
                            .context = sample.context,
                            .stack = sample.stack,
                            .process = sample.process};
    uint64_t *fields[] = {&gc.number,         &gc.pause_ns,        &gc.longest_pause_ns,
                          &gc.stop_ns,        &gc.mark_ns,         &gc.restart_ns,
                          &gc.sweep_ns,       &gc.heap_bytes,      &gc.free_bytes,
                          &gc.unmapped_bytes, &gc.allocated_bytes, &gc.reclaimed_bytes,
                          &gc.resident_bytes};
    for (uint32_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = record_uint(record, 3 + i);
    if (record->is_malformed)
        return true;
    note_activity(loader, &sample, gc.pause_ns);
    /* The number of collections is exact, but which stack triggers each is a draw. */
    bool ok = add(loader, MEASURE_COLLECTIONS, &sample, 1, 1);
    CALL_PARTS(ok, loader->parts, on_collection, loader, &sample, &gc);
    if (!ok || !collection_is_selected(loader, &sample))
        return ok;
    loader->profile->processes.items[sample.process].pause_ns += gc.pause_ns;
    return ARRAY_PUSH(&loader->profile->collections, gc);
}

bool load_sample(struct loader *loader, struct record *record)
{
    loader->has_end = false;
    if (record->type == RECORD_CPU || record->type == RECORD_WALL)
        return load_time(loader, record);
    return record->type == RECORD_COLLECTION ? load_collection(loader, record)
                                             : load_object(loader, record);
}
