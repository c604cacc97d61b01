#include "gcprof/heap/objects.h"

#include "gcprof/binding/collector.h"
#include "gcprof/heap/index.h"
#include "include/rtprof/plugin.h"
#include "runtime/plugins/handler/object_types.h"

static const struct heap_index *snapshot_index;
/* The object that plugins are being asked about, which is what they look up most. */
static struct rtprof_object in_hand;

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

const char *objects_ask_type(const struct object *object)
{
    in_hand = for_plugins(object);
    return plugins_ask_type(in_hand.start, in_hand.size);
}

bool rtprof_object_find(const void *address, struct rtprof_object *object)
{
    struct object marked;
    if (address && address == in_hand.start) {
        *object = in_hand;
        return true;
    }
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
    for (size_t i = 0; snapshot_index && i < snapshot_index->block_count; i++) {
        const struct block *block = &snapshot_index->blocks[i];
        struct rtprof_object object = {.size = block->object_bytes, .kind = block->kind};
        for (size_t word = 0; word < COUNT_OF(block->marks); word++) {
            for (uint64_t marks = block->marks[word]; marks; marks &= marks - 1) {
                size_t slot = 64 * word + (size_t)__builtin_ctzll(marks);
                object.start = (const void *)(block->start + slot * block->object_bytes);
                visit(&object);
            }
        }
    }
}
