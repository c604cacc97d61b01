#include "analysis/model/sites.h"

struct site allocation_site(const struct profile *profile, uint32_t stack)
{
    return stack_site(profile, frame_style_for(MEASURE_ALLOCATED, false, false), stack);
}

uint32_t site_index_add(struct site_index *index, const struct profile *profile, uint32_t stack)
{
    uint64_t number = map_get(&index->by_stack, stack);
    if (number)
        return (uint32_t)number;
    uint64_t functions = site_functions(allocation_site(profile, stack));
    number = map_get(&index->by_functions, functions);
    if (!number) {
        number = index->stacks.count + 1;
        if (!ARRAY_PUSH(&index->stacks, stack) || !map_put(&index->by_functions, functions, number))
            return 0;
    }
    return map_put(&index->by_stack, stack, number) ? (uint32_t)number : 0;
}

uint32_t site_index_find(const struct site_index *index, const struct profile *profile,
                         uint32_t stack)
{
    return (uint32_t)map_get(&index->by_functions, site_functions(allocation_site(profile, stack)));
}

void site_index_free(struct site_index *index)
{
    map_free(&index->by_stack);
    map_free(&index->by_functions);
    ARRAY_FREE(&index->stacks);
}
