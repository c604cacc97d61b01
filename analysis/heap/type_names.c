#include "analysis/heap/type_names.h"

#include <string.h>

#include "analysis/model/phrase.h"
#include "analysis/model/size_classes.h"
#include "analysis/model/wrappers.h"
#include "symbols/languages/crystal_names.h"

bool heap_settle_types(struct heap *heap, struct type_list *types, struct profile *profile)
{
    heap->types = types;
    heap->collector_type = type_list_add_collector(types, profile);
    ARRAY_EACH(recorded, &heap->recorded_types) {
        recorded->type = type_list_add(types, profile, recorded->name);
        recorded->data = recorded->type ? type_list_add_data(types, profile, recorded->type) : 0;
        if (!recorded->data)
            return false;
    }
    struct map by_class = {0};
    bool ok = heap->collector_type;
    ARRAY_EACH(span, &heap->spans) {
        uint32_t size_class = size_class_of(span->object_bytes);
        span->size_type = (uint32_t)map_get(&by_class, size_class);
        if (ok && !span->size_type)
            ok = (span->size_type = type_list_add_size(types, profile, size_class)) &&
                 map_put(&by_class, size_class, span->size_type);
    }
    map_free(&by_class);
    return ok;
}

struct candidate {
    uint32_t stack; /* one at the site */
    uint64_t bytes;
};

/* For each type, the site that allocates most of it. */
struct election {
    struct profile *profile;
    const struct type_list *types;
    struct site_index sites;
    struct map bytes; /* by type and site */
    struct candidate *leaders;
};

static bool vote(struct election *election, uint32_t type, uint32_t stack, double bytes)
{
    const struct object_type *entry = &election->types->entries.items[type];
    if (!type || !stack || entry->name != entry->key || entry->owner ||
        (entry->source != TYPE_GUESSED && entry->source != TYPE_BY_SIZE))
        return true;
    uint32_t site = site_index_add(&election->sites, election->profile, stack);
    uint64_t sum = map_get(&election->bytes, map_pair(type, site)) + 1 +
                   (bytes > 0 && bytes < 1e18 ? (uint64_t)bytes : 0);
    if (sum > election->leaders[type].bytes)
        election->leaders[type] = (struct candidate){stack, sum};
    return site && map_put(&election->bytes, map_pair(type, site), sum);
}

/* The class whose constructor the stack ends in, or "". */
static struct phrase constructed_class(const struct profile *profile, uint32_t stack)
{
    struct frame_walk walk =
        frame_walk_start(profile, frame_style_for(MEASURE_ALLOCATED, false, false), stack);
    for (const struct line *line; (line = frame_walk_next(&walk));) {
        const struct function *function = &profile->functions.items[line->function];
        size_t length = crystal_constructed_length(function->short_name, function->file);
        if (length && !starts_with(function->short_name, "Reference."))
            return phrase_of("%.*s", (int)length, function->short_name);
        if (!is_named_as_allocator(function))
            break;
    }
    return phrase_of("%s", "");
}

static struct phrase name_after(const struct profile *profile, const struct object_type *type,
                                uint32_t stack)
{
    const char *function =
        function_name(profile, site_own_line(allocation_site(profile, stack))->function);
    if (type->source == TYPE_BY_SIZE)
        return phrase_of("%s from %s", type->key, function);
    struct phrase class = constructed_class(profile, stack);
    return *class.text ? class : phrase_of("type %s from %s", type->key + 1, function);
}

static bool rename_type(struct profile *profile, struct object_type *type, struct phrase name)
{
    const char *text = profile_text(profile, name.text, strlen(name.text));
    type->name = text ? text : type->name;
    return text != NULL;
}

/* A type keeps the first name that it gets. */
static bool name_leaders(struct election *election)
{
    ARRAY_EACH(type, &election->types->entries) {
        uint32_t stack = election->leaders[type - election->types->entries.items].stack;
        if (stack && type->name == type->key &&
            !rename_type(election->profile, type, name_after(election->profile, type, stack)))
            return false;
    }
    return true;
}

static bool elect_by_measure(struct election *election, enum measure_kind kind)
{
    ARRAY_EACH(row, &election->profile->measures[kind].rows)
        if (!vote(election, type_of_weight(election->types, row), row->stack, row->value))
            return false;
    return name_leaders(election);
}

static bool elect_by_snapshot(struct election *election, const struct heap *heap)
{
    ARRAY_EACH(sample, &heap->samples)
        if (!vote(election, heap_type_of(heap, sample->object), sample->stack, sample->bytes))
            return false;
    return name_leaders(election);
}

/* A sample alone does not show that its object is another's storage. A stack is believed to
 * allocate that if all of its samples in the snapshot agree. */
static bool learn_stacks(struct type_list *types, const struct heap *heap)
{
    ARRAY_EACH(sample, &heap->samples) {
        uint32_t type = heap_type_of(heap, sample->object);
        if (types->entries.items[type].owner && !map_put(&types->by_stack, sample->stack, type))
            return false;
    }
    ARRAY_EACH(sample, &heap->samples)
        if (map_get(&types->by_stack, sample->stack) != heap_type_of(heap, sample->object))
            map_remove(&types->by_stack, sample->stack);
    return true;
}

/* An owner comes before its data. */
static bool name_the_rest(struct type_list *types, struct profile *profile)
{
    bool ok = true;
    ARRAY_EACH(type, &types->entries) {
        if (ok && type->owner)
            ok = rename_type(profile, type,
                             phrase_of("%s data", types->entries.items[type->owner].name));
        else if (ok && type->source == TYPE_GUESSED && type->name == type->key)
            ok = rename_type(profile, type, phrase_of("type %s", type->key + 1));
    }
    return ok;
}

bool types_name(struct type_list *types, struct profile *profile, const struct heap *heap)
{
    if (!type_list_add_contexts(types, profile))
        return false;
    struct election election = {.profile = profile,
                                .types = types,
                                .leaders =
                                    calloc(types->entries.count + 1, sizeof *election.leaders)};
    bool ok = election.leaders &&
              (!heap || (learn_stacks(types, heap) && elect_by_snapshot(&election, heap))) &&
              (!types->entries.count || (elect_by_measure(&election, MEASURE_LIVE) &&
                                         elect_by_measure(&election, MEASURE_ALLOCATED))) &&
              name_the_rest(types, profile);
    site_index_free(&election.sites);
    map_free(&election.bytes);
    free(election.leaders);
    return ok;
}
