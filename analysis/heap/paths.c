/* Shortest paths from roots, short enough to read. */
#include <string.h>

#include "analysis/heap/paths.h"

#include "analysis/heap/heap_load.h"
#include "analysis/model/names.h"

enum {
    /* A list whose links have up to this many objects is recognised as one. */
    MAX_PERIOD = 4,
    MIN_REPEATS = 3,
};

static uint32_t parent_of(const struct heap *heap, uint32_t node)
{
    return edge_target(heap->parents[node]);
}

/* How many objects from `first` on repeat one pattern of sizes; 1 when none do. */
static size_t run_length(const struct heap *heap, const uint32_t *first, size_t available)
{
    size_t longest = 1;
    for (size_t period = 1; period <= MAX_PERIOD && longest < available; period++) {
        size_t length = period;
        while (length < available && heap_object_bytes(heap, first[length]) ==
                                         heap_object_bytes(heap, first[length - period]))
            length++;
        if (length >= MIN_REPEATS * period && length > longest)
            longest = length;
    }
    return longest;
}

static void merge_hops(struct hop *into, const struct hop *next)
{
    into->object_bytes =
        !into->objects || into->object_bytes == next->object_bytes ? next->object_bytes : 0;
    into->objects += next->objects;
    into->bytes += next->bytes;
    into->interior_pointers += next->interior_pointers;
    into->stack = next->stack ? next->stack : into->stack;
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
    for (; !heap_root_at(heap, root); root = parent_of(heap, root))
        length++;
    *path = (struct retention_path){.root = heap_root_at(heap, root)};
    uint32_t *objects = calloc(length + 1, sizeof *objects);
    if (!objects)
        return false;
    for (size_t i = length; i > 0; i--, node = parent_of(heap, node))
        objects[i - 1] = node;
    /* The last object is what was asked about, and stands alone. */
    for (size_t done = 0, run; done < length; done += run) {
        run = run_length(heap, objects + done, length - 1 - done);
        add_hop(path, hop_over(heap, objects + done, run));
    }
    path->hops[0].is_from_stack = path->root->kind == ROOT_STACK;
    free(objects);
    return true;
}

struct origin {
    uint32_t root; /* 0 until it is known; no root has that number */
    uint32_t depth;
};

/* Each node is walked twice at most, however many paths share it. */
static struct origin origin_of(const struct heap *heap, struct origin *origins, uint32_t object)
{
    uint32_t known = object, steps = 0;
    for (; !heap_root_at(heap, known) && !origins[known].root; known = parent_of(heap, known))
        steps++;
    struct origin start = heap_root_at(heap, known) ? (struct origin){known, 0} : origins[known];
    for (uint32_t node = object; steps; node = parent_of(heap, node))
        origins[node] = (struct origin){start.root, start.depth + steps--};
    return origins[object];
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

static bool find_matches(const struct profile *profile, struct frame_style style,
                         const struct pattern *pattern, match_list *matches)
{
    const struct heap *heap = profile_heap(profile);
    struct origin *origins = calloc(heap_object_count(heap) + 1, sizeof *origins);
    bool *stack_matches = match_stacks(profile, pattern);
    bool ok = origins && stack_matches;
    ARRAY_EACH(sample, &heap->samples)
        if (ok && sample->is_selected && stack_matches[sample->stack] &&
            heap->parents[sample->object] != NO_NODE)
            ok = ARRAY_PUSH(matches,
                            (struct match){origin_of(heap, origins, sample->object),
                                           stack_site(profile, style, sample->stack), sample});
    free(origins);
    free(stack_matches);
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

bool path_groups_find(const struct profile *profile, struct frame_style style,
                      const struct pattern *pattern, path_groups *groups)
{
    match_list matches = {0};
    bool ok = find_matches(profile, style, pattern, &matches);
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
