#include "gcprof/heap/types.h"

#include <string.h>

#include "gcprof/heap/index.h"
#include "gcprof/heap/objects.h"
#include "gcprof/heap/output.h"
#include "gcprof/heap/word_map.h"
#include "runtime/plugins/handler/object_types.h"
#include "runtime/plugins/handler/table.h"

enum {
    RECENT_TYPES = 256
};

static struct {
    uint16_t *given; /* by object, from rtprof_heap_set_type; NULL until then */
    const char **names;
    uint16_t count;
    struct word_map numbers; /* by kept name */
    /* By the address of a plugin's text, which saves hashing the text for every object. */
    uint16_t recent[RECENT_TYPES];
    unsigned gaps;
} types;

static uint16_t add_type(const char *name)
{
    const char *kept = rtprof_keep_text(name);
    uint16_t number = (uint16_t)word_map_get(&types.numbers, (uintptr_t)kept);
    if (number)
        return number;
    if (!kept || types.count == MAX_HEAP_TYPES) {
        types.gaps |= GAP_TYPES_LOST;
        return 0;
    }
    if (!types.names)
        types.names = child_map((MAX_HEAP_TYPES + 1) * sizeof *types.names);
    types.names[++types.count] = kept;
    word_map_put(&types.numbers, (uintptr_t)kept, types.count);
    return types.count;
}

static uint16_t number_of(const char *name)
{
    if (!name || !*name)
        return 0;
    uint16_t *recent = &types.recent[mix_bits((uintptr_t)name) % RECENT_TYPES];
    if (!*recent || strcmp(types.names[*recent], name) != 0)
        *recent = add_type(name);
    return *recent;
}

void rtprof_heap_set_type(const void *object, const char *type)
{
    const struct heap_index *index = objects_index();
    struct object found;
    if (!index || !heap_index_find(index, (uintptr_t)object, &found))
        return;
    if (!types.given)
        types.given = child_map(index->objects * sizeof *types.given);
    if (!types.given[found.number])
        types.given[found.number] = number_of(type);
}

static uint16_t type_of(const struct object *object)
{
    if (types.given && types.given[object->number])
        return types.given[object->number];
    return number_of(plugins_ask_type((const void *)object->address, object->block->object_bytes));
}

unsigned types_write(const struct heap_index *index)
{
    if (!types.given && !plugins_know_types())
        return 0;
    uint32_t type = 0, run = 0;
    for (struct object object = {0}; heap_index_next(index, &object); run++) {
        uint32_t next = type_of(&object);
        if (run && next != type) {
            output_type_run(type, run);
            run = 0;
        }
        type = next;
    }
    if (run)
        output_type_run(type, run);
    for (uint32_t number = 1; number <= types.count; number++)
        output_type_name(types.names[number]);
    return types.gaps;
}
