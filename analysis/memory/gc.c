#include "analysis/memory/gc.h"

#include <inttypes.h>

#include "analysis/load/samples.h"
#include "analysis/model/sites.h"
#include "base/common.h"

struct portion {
    uint32_t stack, context;
    double bytes;
};

/* What one process has allocated since its last collection. */
struct cycle {
    double bytes; /* selected or not */
    ARRAY(struct portion) portions;
    struct map positions; /* stack and context to index + 1 */
};

/* A cycle that a selected collection ended. */
struct ended_cycle {
    double bytes;
    size_t first_portion, portion_count;
    bool has_selected_trigger;
};

struct gc_part {
    struct gc_account account; /* blames are by site number - 1 */
    /* Sites are known only at the end, so until then everything is kept by stack. */
    ARRAY(struct ended_cycle) ended_cycles; /* beside the profile's collections */
    ARRAY(struct portion) portions;         /* of those, in turn */
    struct intern_table warning_keys;       /* their ids are index + 1 */
    ARRAY(struct cycle) cycles;             /* by process id in the file being loaded */
    bool keeps_shares;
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

static bool on_object(struct loader *loader, const struct loaded_sample *object, bool is_carried)
{
    struct cycle *cycle = cycle_of(loader, object->process);
    if (!cycle || (is_carried && object->collections_survived))
        return cycle != NULL;
    cycle->bytes += object->bytes;
    if (!object->is_selected || object->bytes <= 0)
        return true;
    uint64_t key = map_pair(object->stack, object->context);
    uint64_t position = map_get(&cycle->positions, key);
    if (position) {
        cycle->portions.items[position - 1].bytes += object->bytes;
        return true;
    }
    return ARRAY_PUSH(&cycle->portions,
                      (struct portion){object->stack, object->context, object->bytes}) &&
           map_put(&cycle->positions, key, cycle->portions.count);
}

static bool end_cycle(struct gc_part *part, const struct cycle *cycle, bool has_selected_trigger)
{
    struct ended_cycle ended = {cycle->bytes, part->portions.count, cycle->portions.count,
                                has_selected_trigger};
    ARRAY_EACH(portion, &cycle->portions)
        if (!ARRAY_PUSH(&part->portions, *portion))
            return false;
    return ARRAY_PUSH(&part->ended_cycles, ended);
}

static void clear_cycle(struct cycle *cycle)
{
    ARRAY_FREE(&cycle->portions);
    map_free(&cycle->positions);
    cycle->bytes = 0;
}

static bool on_collection(struct loader *loader, const struct loaded_sample *sample,
                          struct collection *collection)
{
    (void)collection;
    struct cycle *cycle = cycle_of(loader, sample->process);
    if (!cycle)
        return false;
    part_of(loader)->keeps_shares = loader->selection->keep_events;
    bool ok = !collection_is_selected(loader, sample) ||
              end_cycle(part_of(loader), cycle, sample->is_selected);
    clear_cycle(cycle);
    return ok;
}

/* Those with one `place` and one format are summed. */
static bool add_warning(struct gc_part *part, uint32_t place, struct gc_warning warning)
{
    uint64_t key[] = {place, (uintptr_t)warning.format};
    uint32_t id;
    if (!intern_bytes(&part->warning_keys, key, sizeof key, &id))
        return false;
    if (id > part->account.warnings.count)
        return ARRAY_PUSH(&part->account.warnings, warning);
    struct gc_warning *sum = &part->account.warnings.items[id - 1];
    sum->largest_argument = max_u64(sum->largest_argument, warning.largest_argument);
    sum->count += warning.count;
    return true;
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
    return part &&
           add_warning(part, sample.stack, (struct gc_warning){sample.stack, format, argument, 1});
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

struct accountant {
    struct profile *profile;
    struct gc_part *part;
    struct site_index sites;
};

/* 0 when memory ran out. */
static uint32_t site_of(struct accountant *accountant, uint32_t stack)
{
    struct gc_account *account = &accountant->part->account;
    uint32_t site = site_index_add(&accountant->sites, accountant->profile, stack);
    if (site > account->blames.count &&
        !ARRAY_PUSH(&account->blames, (struct gc_blame){.stack = stack}))
        return 0;
    return site;
}

/* Leaves each site's part of the cycle in its `pending_bytes`. */
static bool share_among_stacks(struct accountant *accountant, const struct ended_cycle *cycle)
{
    for (size_t i = 0; i < cycle->portion_count; i++) {
        const struct portion *portion = &accountant->part->portions.items[cycle->first_portion + i];
        struct weight weight = {.stack = portion->stack,
                                .context = portion->context,
                                .samples = 1,
                                .value = portion->bytes / cycle->bytes};
        uint32_t site = site_of(accountant, portion->stack);
        if (!site || !measure_add(&accountant->profile->collection_shares, weight))
            return false;
        accountant->part->account.blames.items[site - 1].pending_bytes += portion->bytes;
    }
    return true;
}

static bool share_among_sites(struct accountant *accountant, const struct ended_cycle *cycle,
                              uint32_t collection)
{
    struct gc_part *part = accountant->part;
    double pause_ns = (double)accountant->profile->collections.items[collection].pause_ns;
    struct gc_cause cause = {0};
    for (size_t i = 0; i < cycle->portion_count; i++) {
        uint32_t stack = part->portions.items[cycle->first_portion + i].stack;
        struct gc_blame *blame = &part->account.blames.items[site_of(accountant, stack) - 1];
        double share = blame->pending_bytes / cycle->bytes;
        struct gc_share kept = {collection, blame->stack, blame->pending_bytes, share * pause_ns};
        if (part->keeps_shares && share > 0 && !ARRAY_PUSH(&part->account.shares, kept))
            return false;
        blame->bytes += blame->pending_bytes;
        blame->pending_bytes = 0;
        blame->collections += share;
        blame->pause_ns += share * pause_ns;
        if (share > cause.share)
            cause = (struct gc_cause){blame->stack, share};
    }
    return ARRAY_PUSH(&part->account.causes, cause);
}

static bool blame_collections(struct accountant *accountant)
{
    struct gc_part *part = accountant->part;
    for (size_t i = 0; i < part->ended_cycles.count; i++) {
        const struct ended_cycle *cycle = &part->ended_cycles.items[i];
        const struct collection *collection = &accountant->profile->collections.items[i];
        part->account.unexplained_collections += cycle->bytes <= 0;
        if (!share_among_stacks(accountant, cycle) ||
            !share_among_sites(accountant, cycle, (uint32_t)i))
            return false;
        if (!cycle->has_selected_trigger)
            continue;
        uint32_t trigger = site_of(accountant, collection->stack);
        if (!trigger)
            return false;
        part->account.blames.items[trigger - 1].triggered++;
    }
    return true;
}

static bool merge_warnings(struct accountant *accountant)
{
    struct gc_part *part = accountant->part;
    gc_warning_list by_stack = part->account.warnings;
    bool ok = true;
    part->account.warnings = (gc_warning_list){0};
    intern_table_free(&part->warning_keys);
    ARRAY_EACH(warning, &by_stack) {
        uint32_t site = site_of(accountant, warning->stack);
        ok = ok && site && add_warning(part, site, *warning);
    }
    ARRAY_FREE(&by_stack);
    return ok;
}

static bool on_finish(struct profile *profile)
{
    struct accountant accountant = {.profile = profile, .part = profile->parts[PART_GC]};
    bool ok = !accountant.part || (blame_collections(&accountant) && merge_warnings(&accountant));
    site_index_free(&accountant.sites);
    return ok;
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
    ARRAY_FREE(&part->account.shares);
    ARRAY_FREE(&part->account.warnings);
    ARRAY_FREE(&part->ended_cycles);
    ARRAY_FREE(&part->portions);
    intern_table_free(&part->warning_keys);
    free(part);
}

const struct part_loader gc_loader = {.on_record = on_record,
                                      .on_object = on_object,
                                      .on_collection = on_collection,
                                      .on_file_end = on_file_end,
                                      .on_finish = on_finish,
                                      .add_doubts = add_doubts,
                                      .free = free_part};

const struct gc_account *gc_account_of(const struct profile *profile)
{
    static const struct gc_account empty;
    const struct gc_part *part = profile->parts[PART_GC];
    return part ? &part->account : &empty;
}
