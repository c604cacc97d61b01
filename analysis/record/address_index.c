#include "analysis/record/address_index.h"

enum {
    GRANULE_BYTES = 16,
    BLOCK_BYTES = GRANULES_PER_BLOCK * GRANULE_BYTES
};

/* Leaves the answer in `latest`. */
static void find_block(struct address_index *index, uint64_t address)
{
    uint64_t start = address - address % BLOCK_BYTES;
    if (start != index->latest_start) {
        index->latest_start = start;
        index->latest = (uint32_t)map_get(&index->by_start, start);
    }
}

static bool add_block(struct address_index *index)
{
    uint32_t block = index->first_free;
    if (block)
        index->first_free = index->blocks.items[block - 1].used;
    else if (ARRAY_PUSH(&index->blocks, (struct address_block){0}))
        block = (uint32_t)index->blocks.count;
    if (!block || !map_put(&index->by_start, index->latest_start, block))
        return false;
    index->blocks.items[block - 1].used = 0;
    index->latest = block;
    return true;
}

bool address_index_add(struct address_index *index, uint64_t address, uint32_t value)
{
    find_block(index, address);
    if (!index->latest && !add_block(index))
        return false;
    struct address_block *block = &index->blocks.items[index->latest - 1];
    block->values[address % BLOCK_BYTES / GRANULE_BYTES] = value;
    block->used++;
    return true;
}

uint32_t address_index_remove(struct address_index *index, uint64_t address)
{
    find_block(index, address);
    if (!index->latest)
        return 0;
    struct address_block *block = &index->blocks.items[index->latest - 1];
    uint32_t *slot = &block->values[address % BLOCK_BYTES / GRANULE_BYTES];
    uint32_t value = *slot;
    *slot = 0;
    if (value && --block->used == 0) {
        map_remove(&index->by_start, index->latest_start);
        block->used = index->first_free;
        index->first_free = index->latest;
        index->latest = 0;
    }
    return value;
}

void address_index_free(struct address_index *index)
{
    ARRAY_FREE(&index->blocks);
    map_free(&index->by_start);
    *index = (struct address_index){0};
}
