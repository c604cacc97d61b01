#include "analysis/load/loader.h"

void *loader_part(struct loader *loader, enum profile_part part, size_t size)
{
    void **state = &loader->profile->parts[part];
    if (!*state) {
        *state = calloc(1, size);
        loader->profile->part_destructors[part] = loader->parts[part]->free;
    }
    return *state;
}

bool loader_init_tables(struct loader *loader)
{
    struct profile *profile = loader->profile;
    loader->location_base = (uint32_t)profile->locations.count - 1;
    loader->stack_base = (uint32_t)profile->stacks.count - 1;
    loader->process_base = (uint32_t)profile->processes.count - 1;
    loader->thread_base = (uint32_t)profile->threads.count - 1;
    return ARRAY_PUSH(&loader->strings, interned_text(&profile->text, 0)) &&
           ARRAY_PUSH(&loader->modules, 0) && ARRAY_PUSH(&loader->functions, 0) &&
           ARRAY_PUSH(&loader->location_matches, 0) &&
           ARRAY_PUSH(&loader->stacks, (struct loaded_stack){0}) &&
           ARRAY_PUSH(&loader->contexts, (struct loaded_context){0}) &&
           ARRAY_PUSH(&loader->threads_chosen, false);
}

void loader_free_tables(struct loader *loader)
{
    ARRAY_FREE(&loader->strings);
    ARRAY_FREE(&loader->modules);
    ARRAY_FREE(&loader->functions);
    ARRAY_FREE(&loader->location_matches);
    ARRAY_FREE(&loader->stacks);
    ARRAY_FREE(&loader->contexts);
    ARRAY_FREE(&loader->threads_chosen);
    map_free(&loader->sized_contexts);
}

static uint32_t rebased(struct record *record, uint32_t index, uint32_t base, size_t count)
{
    uint32_t id = record_id(record, index, count - base);
    return id ? base + id : 0;
}

const char *loaded_string(struct loader *loader, struct record *record, uint32_t index)
{
    return loader->strings.items[record_id(record, index, loader->strings.count)];
}

uint32_t loaded_location(struct loader *loader, struct record *record, uint32_t index)
{
    return rebased(record, index, loader->location_base,
                   loader->location_base + loader->location_matches.count);
}

uint32_t loaded_stack(struct loader *loader, struct record *record, uint32_t index)
{
    return rebased(record, index, loader->stack_base, loader->stack_base + loader->stacks.count);
}

uint32_t loaded_process(struct loader *loader, struct record *record, uint32_t index)
{
    return rebased(record, index, loader->process_base, loader->profile->processes.count);
}

uint32_t loaded_thread(struct loader *loader, struct record *record, uint32_t index)
{
    return rebased(record, index, loader->thread_base, loader->profile->threads.count);
}

const char *loaded_text(struct loader *loader, struct record *record, uint32_t index)
{
    msgpack_object_str text = record_field(record, index, MSGPACK_OBJECT_STR).via.str;
    return profile_text(loader->profile, text.ptr, text.size);
}
