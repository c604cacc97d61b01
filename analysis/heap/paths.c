/* Shortest paths from roots, short enough to read. */
#include <string.h>

#include "analysis/heap/paths.h"

#include "analysis/heap/origins.h"
#include "analysis/model/names.h"

enum {
    MIN_REPEATS = 3,
    /* A main type has one part in this many of the bytes. */
    MAIN_PARTS = 8,
};

/* How many objects from `first` on repeat one pattern of types; 1 when none do. */
static size_t run_length(const struct heap *heap, const uint32_t *first, size_t available)
{
    size_t longest = 1;
    for (size_t period = 1; period <= MAX_PERIOD && longest < available; period++) {
        size_t length = period;
        while (length < available &&
               heap_type_of(heap, first[length]) == heap_type_of(heap, first[length - period]))
            length++;
        if (length >= MIN_REPEATS * period && length > longest)
            longest = length;
    }
    return longest;
}

static void add_type(struct hop *hop, uint32_t type)
{
    size_t place = 0;
    while (place < MAX_PERIOD && hop->types[place] && hop->types[place] != type)
        place++;
    if (place < MAX_PERIOD)
        hop->types[place] = type;
    else
        hop->has_more_types = true;
}

static void merge_hops(struct hop *into, const struct hop *next)
{
    into->object_bytes =
        !into->objects || into->object_bytes == next->object_bytes ? next->object_bytes : 0;
    into->objects += next->objects;
    into->bytes += next->bytes;
    into->interior_pointers += next->interior_pointers;
    into->stack = next->stack ? next->stack : into->stack;
    into->has_more_types |= next->has_more_types;
    for (size_t i = 0; i < MAX_PERIOD && next->types[i]; i++)
        add_type(into, next->types[i]);
}

static struct hop hop_over(const struct heap *heap, const uint32_t *objects, size_t count)
{
    struct hop hop = {0};
    for (size_t i = 0; i < count; i++) {
        const struct heap_sample *sample = heap_find_sample(heap, objects[i]);
        uint64_t size = heap_object_bytes(heap, objects[i]);
        merge_hops(&hop,
                   &(struct hop){.objects = 1,
                                 .bytes = size,
                                 .object_bytes = size,
                                 .types = {heap_type_of(heap, objects[i])},
                                 .interior_pointers = edge_is_interior(heap->parents[objects[i]]),
                                 .stack = sample ? sample->stack : 0});
    }
    return hop;
}

/* Chains that follow each other become one. A path that is still too long keeps both its ends. */
static void add_hop(struct retention_path *path, struct hop hop)
{
    if (hop.objects > 1 && path->hop_count && path->hops[path->hop_count - 1].objects > 1) {
        merge_hops(&path->hops[path->hop_count - 1], &hop);
        return;
    }
    if (path->hop_count == MAX_HOPS) {
        struct hop *middle = &path->hops[MAX_HOPS / 2];
        merge_hops(middle, middle + 1);
        middle->stack = 0;
        memmove(middle + 1, middle + 2, (MAX_HOPS / 2 - 2) * sizeof *middle);
        path->hop_count--;
    }
    path->hops[path->hop_count++] = hop;
}

bool retention_path_to(const struct heap *heap, uint32_t node, struct retention_path *path)
{
    size_t length = 0;
    uint32_t root = node;
    for (; !heap_root_at(heap, root); root = heap_parent(heap, root))
        length++;
    *path = (struct retention_path){.root = heap_root_at(heap, root)};
    uint32_t *objects = calloc(length + 1, sizeof *objects);
    if (!objects)
        return false;
    for (size_t i = length; i > 0; i--, node = heap_parent(heap, node))
        objects[i - 1] = node;
    /* The last object is what was asked about, and stands alone. */
    for (size_t done = 0, run; done < length; done += run) {
        run = run_length(heap, objects + done, length - 1 - done);
        add_hop(path, hop_over(heap, objects + done, run));
    }
    /* The runtime vouches for a parked stack, in which pointers into objects are usual too. */
    if (length && root_is_parked(path->root))
        path->hops[0].interior_pointers -= edge_is_interior(heap->parents[objects[0]]);
    path->hops[0].is_from_stack = path->root->kind == ROOT_STACK && !root_is_parked(path->root);
    free(objects);
    return true;
}

static size_t distinct_steps(const struct retention_path *path)
{
    size_t steps = 0;
    for (size_t i = 0; i < path->hop_count; i++)
        steps += !i || path->hops[i].types[0] != path->hops[i - 1].types[0];
    return steps;
}

/* The cells of a list or a table may have most bytes, but what they hold says more. */
bool typical_path(const struct heap *heap, const struct contents *contents,
                  struct retention_path *path)
{
    path->hop_count = 0;
    ARRAY_EACH(share, &contents->types) {
        struct retention_path other;
        if (path->hop_count && share->bytes * MAIN_PARTS < contents->bytes)
            break;
        if (!retention_path_to(heap, share->example, &other))
            return false;
        if (distinct_steps(&other) > distinct_steps(path))
            *path = other;
    }
    return true;
}

struct match {
    struct origin origin;
    struct site site;
    const struct heap_sample *sample;
};

typedef ARRAY(struct match) match_list;

/* By stack, whether any of its functions matches. NULL when memory ran out. */
static bool *match_stacks(const struct profile *profile, const struct pattern *pattern)
{
    bool *matches = calloc(profile->stacks.count, sizeof *matches);
    for (size_t id = 1; matches && id < profile->stacks.count; id++) {
        const struct stack_node *stack = &profile->stacks.items[id];
        const struct location *location = &profile->locations.items[stack->location];
        matches[id] = matches[stack->parent];
        for (uint32_t i = 0; !matches[id] && i < location->line_count; i++) {
            uint32_t function = profile->lines.items[location->first_line + i].function;
            matches[id] = function_matches(&profile->functions.items[function], pattern);
        }
    }
    return matches;
}

static bool find_matches(const struct heap *heap, struct frame_style style,
                         const struct pattern *function, const struct pattern *type,
                         match_list *matches)
{
    const struct profile *profile = heap->profile;
    struct origin *origins = origins_new(heap);
    bool *stack_matches = match_stacks(profile, function);
    bool *type_matches = types_matching(heap->types, type);
    bool ok = origins && stack_matches && type_matches;
    ARRAY_EACH(sample, &heap->samples)
        if (ok && sample->is_selected && stack_matches[sample->stack] &&
            type_matches[heap_type_of(heap, sample->object)] &&
            heap->parents[sample->object] != NO_NODE)
            ok = ARRAY_PUSH(matches,
                            (struct match){origin_of(heap, origins, sample->object),
                                           stack_site(profile, style, sample->stack), sample});
    free(origins);
    free(stack_matches);
    free(type_matches);
    return ok;
}

static int compare_groups_of(const struct match *a, const struct match *b)
{
    return a->origin.root != b->origin.root
               ? COMPARE(a->origin.root, b->origin.root)
               : COMPARE(site_functions(a->site), site_functions(b->site));
}

static int compare_matches(const void *left, const void *right)
{
    const struct match *a = left, *b = right;
    int order = compare_groups_of(a, b);
    return order ? order : COMPARE(a->origin.depth, b->origin.depth);
}

static int compare_groups(const void *a, const void *b)
{
    return COMPARE(((const struct path_group *)b)->allocated.bytes,
                   ((const struct path_group *)a)->allocated.bytes);
}

bool path_groups_find(const struct heap *heap, struct frame_style style,
                      const struct pattern *function, const struct pattern *type,
                      path_groups *groups)
{
    match_list matches = {0};
    bool ok = find_matches(heap, style, function, type, &matches);
    ARRAY_SORT(&matches, compare_matches);
    for (size_t first = 0, end = 0; ok && first < matches.count; first = end) {
        const struct match *items = matches.items;
        double bytes = 0;
        for (; end < matches.count && !compare_groups_of(&items[first], &items[end]); end++)
            bytes += items[end].sample->bytes;
        const struct match *median = &items[(first + end) / 2];
        ok = ARRAY_PUSH(groups, (struct path_group){{median->site, bytes, end - first},
                                                    median->sample->object});
    }
    ARRAY_FREE(&matches);
    ARRAY_SORT(groups, compare_groups);
    return ok;
}
