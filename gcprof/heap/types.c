#include "gcprof/heap/types.h"

#include "gcprof/heap/index.h"
#include "gcprof/heap/objects.h"
#include "gcprof/heap/output.h"
#include "gcprof/heap/word_map.h"
#include "runtime/plugins/handler/object_types.h"
#include "runtime/plugins/handler/table.h"

enum {
    RECENT_TYPES = 4096,
    GIVEN_NO_TYPE = MAX_HEAP_TYPES,
};

static struct {
    bool may_ask;
    uint16_t *by_object;
    const char **names;
    uint16_t count;
    struct word_map numbers; /* by kept name */
    /* By the address of a plugin's text, which saves hashing the text for every object. */
    struct recent_type {
        const char *name;
        uint16_t number;
    } recent[RECENT_TYPES];
    unsigned gaps;
} types;

static uint16_t add_type(const char *name)
{
    const char *kept = rtprof_keep_text(name);
    uint16_t number = (uint16_t)word_map_get(&types.numbers, (uintptr_t)kept);
    if (number)
        return number;
    if (!kept || types.count + 1 == GIVEN_NO_TYPE) {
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
    if (!name)
        return 0;
    struct recent_type *recent = &types.recent[(uintptr_t)name % RECENT_TYPES];
    if (recent->name != name)
        *recent = (struct recent_type){name, *name ? add_type(name) : 0};
    return recent->number;
}

void types_prepare(const struct heap_index *index)
{
    types.may_ask = plugins_know_types();
    types.by_object = child_map((index->objects + 1) * sizeof *types.by_object);
}

void rtprof_heap_set_type(const void *object, const char *type)
{
    const struct heap_index *index = objects_index();
    struct object found;
    if (!index || !heap_index_find(index, (uintptr_t)object, &found) ||
        types.by_object[found.number])
        return;
    uint16_t number = type && *type ? add_type(type) : 0;
    types.by_object[found.number] = number ? number : GIVEN_NO_TYPE;
}

void types_note(const struct object *object)
{
    uint16_t *type = &types.by_object[object->number];
    if (types.may_ask && !*type)
        *type = number_of(objects_ask_type(object));
}

unsigned types_write(const struct heap_index *index)
{
    const uint16_t *numbers = types.by_object;
    for (size_t first = 0, end = 0; types.count && first < index->objects; first = end) {
        while (end < index->objects && numbers[end] == numbers[first])
            end++;
        output_type_run(numbers[first] == GIVEN_NO_TYPE ? 0 : numbers[first],
                        (uint32_t)(end - first));
    }
    for (uint32_t number = 1; number <= types.count; number++)
        output_type_name(types.names[number]);
    return types.gaps;
}
