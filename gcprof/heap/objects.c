#include "gcprof/heap/objects.h"

#include "gcprof/binding/collector.h"
#include "gcprof/heap/index.h"
#include "include/rtprof/plugin.h"

static const struct heap_index *snapshot_index;

void objects_use_index(const struct heap_index *index)
{
    snapshot_index = index;
}

const struct heap_index *objects_index(void)
{
    return snapshot_index;
}

static struct rtprof_object for_plugins(const struct object *object)
{
    return (struct rtprof_object){(const void *)object->address, object->block->object_bytes,
                                  object->block->kind};
}

bool rtprof_object_find(const void *address, struct rtprof_object *object)
{
    struct object marked;
    if (snapshot_index) {
        if (!heap_index_find(snapshot_index, (uintptr_t)address, &marked))
            return false;
        *object = for_plugins(&marked);
        return true;
    }
    object->start = collector.is_found ? collector.base((void *)address) : NULL;
    if (object->start)
        object->kind = collector.get_kind_and_size(object->start, &object->size);
    return object->start != NULL;
}

void rtprof_heap_each(void (*visit)(const struct rtprof_object *object))
{
    for (struct object object = {0}; snapshot_index && heap_index_next(snapshot_index, &object);) {
        struct rtprof_object shown = for_plugins(&object);
        visit(&shown);
    }
}
