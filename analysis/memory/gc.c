#include "analysis/memory/gc.h"

#include <inttypes.h>

#include "analysis/load/samples.h"
#include "analysis/model/sites.h"
#include "base/common.h"

struct cycle_site {
    uint32_t site;
    double bytes;
};

/* What one process has allocated since its last collection. */
struct cycle {
    double bytes; /* selected or not */
    ARRAY(struct cycle_site) sites;
    struct map positions; /* site to index + 1 */
};

struct gc_part {
    struct gc_account account; /* blames are by site number - 1 */
    struct site_index sites;
    struct intern_table warning_keys; /* their ids are index + 1 */
    ARRAY(struct cycle) cycles;       /* by process id in the file being loaded */
};

static struct gc_part *part_of(struct loader *loader)
{
    return loader_part(loader, PART_GC, sizeof(struct gc_part));
}

/* NULL when memory ran out. */
static struct cycle *cycle_of(struct loader *loader, uint32_t process)
{
    struct gc_part *part = part_of(loader);
    size_t index = excess(process, loader->process_base);
    while (part && part->cycles.count <= index)
        if (!ARRAY_PUSH(&part->cycles, (struct cycle){0}))
            return NULL;
    return part ? &part->cycles.items[index] : NULL;
}

/* 0 when memory ran out. */
static uint32_t site_of(struct loader *loader, uint32_t stack)
{
    struct gc_part *part = part_of(loader);
    uint32_t site = part ? site_index_add(&part->sites, loader->profile, stack) : 0;
    if (site && site > part->account.blames.count &&
        !ARRAY_PUSH(&part->account.blames, (struct gc_blame){.stack = stack}))
        return 0;
    return site;
}

static bool on_object(struct loader *loader, const struct loaded_sample *object, bool is_carried)
{
    struct cycle *cycle = cycle_of(loader, object->process);
    if (!cycle || (is_carried && object->collections_survived))
        return cycle != NULL;
    cycle->bytes += object->bytes;
    if (!object->is_selected)
        return true;
    uint32_t site = site_of(loader, object->stack);
    uint64_t position = map_get(&cycle->positions, site);
    if (position) {
        cycle->sites.items[position - 1].bytes += object->bytes;
        return true;
    }
    return site && ARRAY_PUSH(&cycle->sites, (struct cycle_site){site, object->bytes}) &&
           map_put(&cycle->positions, site, cycle->sites.count);
}

static struct gc_cause share_out(struct gc_account *account, const struct cycle *cycle,
                                 const struct collection *collection)
{
    struct gc_cause cause = {0};
    if (cycle->bytes <= 0) {
        account->unexplained_collections++;
        return cause;
    }
    ARRAY_EACH(entry, &cycle->sites) {
        struct gc_blame *blame = &account->blames.items[entry->site - 1];
        double share = entry->bytes / cycle->bytes;
        blame->bytes += entry->bytes;
        blame->collections += share;
        blame->pause_ns += share * (double)collection->pause_ns;
        if (share > cause.share)
            cause = (struct gc_cause){blame->stack, share};
    }
    return cause;
}

static bool account_for(struct loader *loader, const struct loaded_sample *sample,
                        const struct cycle *cycle, const struct collection *collection)
{
    struct gc_account *account = &part_of(loader)->account;
    if (sample->is_selected) {
        uint32_t trigger = site_of(loader, sample->stack);
        if (!trigger)
            return false;
        account->blames.items[trigger - 1].triggered++;
    }
    struct gc_cause cause = share_out(account, cycle, collection);
    return ARRAY_PUSH(&account->causes, cause);
}

static void clear_cycle(struct cycle *cycle)
{
    ARRAY_FREE(&cycle->sites);
    map_free(&cycle->positions);
    cycle->bytes = 0;
}

static bool on_collection(struct loader *loader, const struct loaded_sample *sample,
                          struct collection *collection)
{
    struct cycle *cycle = cycle_of(loader, sample->process);
    if (!cycle)
        return false;
    bool ok =
        !collection_is_selected(loader, sample) || account_for(loader, sample, cycle, collection);
    clear_cycle(cycle);
    return ok;
}

static bool on_record(struct loader *loader, struct record *record)
{
    if (record->type != RECORD_GC_WARNING)
        return true;
    struct loaded_sample sample = loaded_sample(loader, record, 1);
    const char *format = loaded_text(loader, record, 3);
    uint64_t argument = record_uint(record, 4);
    if (!format || record->is_malformed || !sample.is_selected || !sample.is_in_time)
        return format != NULL;
    struct gc_part *part = part_of(loader);
    uint64_t key[] = {site_of(loader, sample.stack), (uintptr_t)format};
    uint32_t id;
    if (!key[0] || !intern_bytes(&part->warning_keys, key, sizeof key, &id))
        return false;
    if (id > part->account.warnings.count &&
        !ARRAY_PUSH(&part->account.warnings, (struct gc_warning){sample.stack, format, 0, 0}))
        return false;
    struct gc_warning *warning = &part->account.warnings.items[id - 1];
    warning->largest_argument = max_u64(warning->largest_argument, argument);
    warning->count++;
    return true;
}

static void forget_cycles(struct gc_part *part)
{
    ARRAY_EACH(cycle, &part->cycles)
        clear_cycle(cycle);
    ARRAY_FREE(&part->cycles);
}

static bool on_file_end(struct loader *loader)
{
    if (loader->profile->parts[PART_GC])
        forget_cycles(loader->profile->parts[PART_GC]);
    return true;
}

static bool add_doubts(struct profile *profile)
{
    uint64_t count = 0;
    ARRAY_EACH(warning, &gc_account_of(profile)->warnings)
        count += warning->count;
    return !count ||
           profile_warn(profile, "The collector gave %" PRIu64 " warning%s; see `rt-report gc`.",
                        count, count == 1 ? "" : "s");
}

static void free_part(void *argument)
{
    struct gc_part *part = argument;
    forget_cycles(part);
    ARRAY_FREE(&part->account.blames);
    ARRAY_FREE(&part->account.causes);
    ARRAY_FREE(&part->account.warnings);
    site_index_free(&part->sites);
    intern_table_free(&part->warning_keys);
    free(part);
}

const struct part_loader gc_loader = {.on_record = on_record,
                                      .on_object = on_object,
                                      .on_collection = on_collection,
                                      .on_file_end = on_file_end,
                                      .add_doubts = add_doubts,
                                      .free = free_part};

const struct gc_account *gc_account_of(const struct profile *profile)
{
    static const struct gc_account empty;
    const struct gc_part *part = profile->parts[PART_GC];
    return part ? &part->account : &empty;
}
