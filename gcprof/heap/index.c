#include "gcprof/heap/index.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/array.h"
#include "gcprof/binding/collector.h"
#include "gcprof/heap/output.h"

enum {
    RECENT_PAGES = 4096
};

static struct block *add_block(struct heap_index *index)
{
    if (index->block_count == index->capacity) {
        size_t size = index->capacity * sizeof *index->blocks;
        index->blocks = mremap(index->blocks, size, 2 * size, MREMAP_MAYMOVE);
        if (index->blocks == MAP_FAILED)
            output_fail(ENOMEM);
        index->capacity *= 2;
    }
    return &index->blocks[index->block_count++];
}

/* The collector gives each block's objects in order, but not the blocks. */
static void add_object(void *object, size_t size, void *argument)
{
    struct heap_index *index = argument;
    uintptr_t address = (uintptr_t)object;
    struct block *block = index->block_count ? &index->blocks[index->block_count - 1] : NULL;
    if (!block || block->start / PAGE_BYTES != address / PAGE_BYTES ||
        (address - block->start) / size >= BLOCK_SLOTS) {
        block = add_block(index);
        *block = (struct block){.start = address,
                                .object_bytes = size,
                                .kind = collector.get_kind_and_size(object, NULL)};
    }
    size_t slot = (address - block->start) / size;
    block->marks[slot / 64] |= UINT64_C(1) << slot % 64;
    index->marked_bytes += size;
    index->end = max_u64(index->end, address + size);
}

static void swap_blocks(struct block *a, struct block *b)
{
    struct block kept = *a;
    *a = *b;
    *b = kept;
}

static void sift_down(struct block *blocks, size_t at, size_t count)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && blocks[child + 1].start > blocks[child].start;
        if (blocks[at].start >= blocks[child].start)
            return;
        swap_blocks(&blocks[at], &blocks[child]);
    }
}

/* A heapsort, because qsort allocates. */
static void sort_blocks(struct block *blocks, size_t count)
{
    for (size_t i = count / 2; i > 0; i--)
        sift_down(blocks, i - 1, count);
    for (; count > 1; count--) {
        swap_blocks(&blocks[0], &blocks[count - 1]);
        sift_down(blocks, 0, count - 1);
    }
}

static uint32_t marks_before(const struct block *block, size_t slot)
{
    int count = 0;
    for (size_t i = 0; i < slot / 64; i++)
        count += __builtin_popcountll(block->marks[i]);
    if (slot % 64)
        count += __builtin_popcountll(block->marks[slot / 64] << (64 - slot % 64));
    return (uint32_t)count;
}

void heap_index_build(struct heap_index *index)
{
    *index = (struct heap_index){.capacity = PAGE_BYTES};
    index->blocks = child_map(index->capacity * sizeof *index->blocks);
    index->recent_blocks = child_map(RECENT_PAGES * sizeof *index->recent_blocks);
    collector.enumerate_reachable_objects_inner(add_object, index);
    sort_blocks(index->blocks, index->block_count);
    index->start = index->blocks[0].start;
    for (size_t i = 0; i < index->block_count; i++) {
        index->blocks[i].first_object = (uint32_t)index->objects;
        index->objects += marks_before(&index->blocks[i], BLOCK_SLOTS);
    }
    if (index->objects > MAX_HEAP_NODES / 2)
        output_fail(EOVERFLOW);
}

static bool is_marked(const struct block *block, size_t slot)
{
    return block->marks[slot / 64] >> slot % 64 & 1;
}

/* Objects that are allocated together point at each other, so the same few pages come up in turn.
 */
static const struct block *block_before(const struct heap_index *index, uintptr_t address)
{
    const struct block *blocks = index->blocks;
    uint32_t *recent = &index->recent_blocks[address / PAGE_BYTES % RECENT_PAGES];
    size_t at = *recent;
    if (at + 1 >= index->block_count || address < blocks[at].start ||
        address >= blocks[at + 1].start) {
        PARTITION_POINT(at, index->block_count, blocks[at].start <= address);
        *recent = (uint32_t)--at;
    }
    return &blocks[at];
}

bool heap_index_find(const struct heap_index *index, uintptr_t address, struct object *object)
{
    if (address < index->start || address >= index->end)
        return false;
    const struct block *block = block_before(index, address);
    size_t slot = (address - block->start) / block->object_bytes;
    if (slot >= BLOCK_SLOTS || !is_marked(block, slot))
        return false;
    *object = (struct object){block, block->start + slot * block->object_bytes,
                              block->first_object + marks_before(block, slot), (uint32_t)slot};
    return true;
}

bool heap_index_next(const struct heap_index *index, struct object *object)
{
    const struct block *block = object->block;
    if ((block ? object->number + 1 : 0) == index->objects)
        return false;
    if (!block) {
        *object = (struct object){index->blocks, index->blocks->start, 0, 0};
    } else if (block + 1 < index->blocks + index->block_count &&
               block[1].first_object == object->number + 1) {
        *object = (struct object){block + 1, block[1].start, block[1].first_object, 0};
    } else {
        while (!is_marked(block, ++object->slot))
            continue;
        object->address = block->start + object->slot * block->object_bytes;
        object->number++;
    }
    return true;
}
