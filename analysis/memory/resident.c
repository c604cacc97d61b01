#include "analysis/memory/resident.h"

#include <math.h>

#include "analysis/load/samples.h"
#include "analysis/memory/live_part.h"
#include "base/common.h"

struct heap_state {
    double bytes, live_bytes; /* at the process's latest collection */
    /* A process that was attached to has a heap of which nothing is known until it collects. */
    struct resident_account waiting;
};

struct resident_part {
    struct resident_account peak;
    ARRAY(struct heap_state) heaps; /* by process */
};

/* NULL when memory ran out. */
static struct heap_state *heap_of(struct loader *loader, uint32_t process)
{
    struct resident_part *part = loader_part(loader, PART_RESIDENT, sizeof *part);
    while (part && part->heaps.count <= process)
        if (!ARRAY_PUSH(&part->heaps, (struct heap_state){0}))
            return NULL;
    return part ? &part->heaps.items[process] : NULL;
}

/* Of the sampled objects that are not known to be dead, whatever the selection. */
static double followed_bytes(const struct profile *profile, enum profile_part which,
                             uint32_t process)
{
    const struct live_part *part = profile->parts[which];
    uint64_t position = part ? map_get(&part->stretches_by_process, process) : 0;
    return position ? fmax(part->stretches.items[position - 1].all_bytes, 0) : 0;
}

/* Estimates may be over, and memory that was never touched is not resident. So each part takes only
 * what the surer ones have left. */
static void share_out(const struct profile *profile, const struct heap_state *heap,
                      struct resident_account *account)
{
    double left = fmax(account->bytes - account->shared_bytes, 0);
    double in_use = followed_bytes(profile, PART_LIVE, account->process);
    account->live_bytes = fmin(heap->live_bytes, left);
    left -= account->live_bytes;
    account->malloc_bytes = fmin(followed_bytes(profile, PART_MALLOC, account->process), left);
    left -= account->malloc_bytes;
    account->heap_rest_bytes = fmin(fmax(fmax(heap->bytes, in_use) - heap->live_bytes, 0), left);
    account->is_uncollected = in_use > 2 * heap->bytes;
    account->other_bytes =
        account->bytes - account->live_bytes - account->malloc_bytes - account->heap_rest_bytes;
}

static void consider(struct loader *loader, const struct heap_state *heap,
                     struct resident_account account)
{
    struct resident_part *part = loader->profile->parts[PART_RESIDENT];
    if (account.bytes <= part->peak.bytes ||
        !selection_has_time(loader->selection, account.time_ns - loader->time_offset_ns) ||
        !selection_has_process(loader->selection, loader->profile, account.process))
        return;
    share_out(loader->profile, heap, &account);
    part->peak = account;
}

static bool on_record(struct loader *loader, struct record *record)
{
    if (record->type != RECORD_RESIDENT)
        return true;
    struct resident_account account = {.time_ns =
                                           loader->time_offset_ns + record_time_ns(record, 0),
                                       .process = loaded_process(loader, record, 1),
                                       .bytes = (double)record_uint(record, 2),
                                       .shared_bytes = (double)record_uint(record, 3)};
    struct heap_state *heap = heap_of(loader, account.process);
    if (!heap || record->is_malformed)
        return heap != NULL;
    if (heap->bytes > 0 || !loader->profile->settings.attached)
        consider(loader, heap, account);
    else if (account.bytes > heap->waiting.bytes)
        heap->waiting = account;
    return true;
}

static bool on_collection(struct loader *loader, const struct loaded_sample *sample,
                          struct collection *collection)
{
    struct heap_state *heap = heap_of(loader, sample->process);
    if (!heap)
        return false;
    heap->bytes = (double)excess(collection->heap_bytes, collection->unmapped_bytes);
    const struct settings *settings = &loader->profile->settings;
    heap->live_bytes = settings->alloc_interval && !settings->attached
                           ? collection->live_bytes
                           : fmax(heap->bytes - (double)collection->free_bytes, 0);
    consider(loader, heap, heap->waiting);
    heap->waiting.bytes = 0;
    return true;
}

static void free_part(void *argument)
{
    struct resident_part *part = argument;
    ARRAY_FREE(&part->heaps);
    free(part);
}

const struct part_loader resident_loader = {
    .on_record = on_record, .on_collection = on_collection, .free = free_part};

const struct resident_account *resident_peak(const struct profile *profile)
{
    const struct resident_part *part = profile->parts[PART_RESIDENT];
    return part && part->peak.bytes > 0 ? &part->peak : NULL;
}

bool resident_suggests_malloc(const struct profile *profile)
{
    const double least_bytes = 20e6, least_share = 0.25;
    const struct resident_account *peak = resident_peak(profile);
    return peak && !profile->settings.malloc &&
           peak->other_bytes - peak->shared_bytes > fmax(least_bytes, least_share * peak->bytes);
}
