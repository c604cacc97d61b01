#include "analysis/heap/origins.h"

struct origin *origins_new(const struct heap *heap)
{
    return calloc(heap_object_count(heap) + 1, sizeof(struct origin));
}

struct origin origin_of(const struct heap *heap, struct origin *origins, uint32_t object)
{
    uint32_t known = object, steps = 0;
    for (; !heap_root_at(heap, known) && !origins[known].root; known = heap_parent(heap, known))
        steps++;
    struct origin start = heap_root_at(heap, known) ? (struct origin){known, 0} : origins[known];
    for (uint32_t node = object; steps; node = heap_parent(heap, node))
        origins[node] = (struct origin){start.root, start.depth + steps--};
    return origins[object];
}
