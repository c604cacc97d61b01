#include "recorder/image/address_index.h"

enum {
    GRANULE_BYTES = 16,
    BLOCK_BYTES = GRANULES_PER_BLOCK * GRANULE_BYTES
};

/* A program fills a few blocks at a time, one for each size of object. */
static struct recent_block *find_block(struct address_index *index, uint64_t address)
{
    uint64_t start = address - address % BLOCK_BYTES;
    struct recent_block *recent = &index->recent[address / BLOCK_BYTES % RECENT_BLOCKS];
    if (recent->start != start)
        *recent = (struct recent_block){start, (uint32_t)map_get(&index->by_start, start)};
    return recent;
}

static bool add_block(struct address_index *index, struct recent_block *recent)
{
    uint32_t block = index->first_free;
    if (block)
        index->first_free = index->blocks.items[block - 1].used;
    else if (ARRAY_PUSH(&index->blocks, (struct address_block){0}))
        block = (uint32_t)index->blocks.count;
    if (!block || !map_put(&index->by_start, recent->start, block))
        return false;
    index->blocks.items[block - 1].used = 0;
    recent->block = block;
    return true;
}

bool address_index_put(struct address_index *index, uint64_t address, uint32_t value,
                       uint32_t *replaced)
{
    struct recent_block *recent = find_block(index, address);
    if (!recent->block && !add_block(index, recent))
        return false;
    struct address_block *block = &index->blocks.items[recent->block - 1];
    uint32_t *slot = &block->values[address % BLOCK_BYTES / GRANULE_BYTES];
    *replaced = *slot;
    block->used += !*slot;
    *slot = value;
    return true;
}

uint32_t address_index_get(struct address_index *index, uint64_t address)
{
    uint32_t block = find_block(index, address)->block;
    return block ? index->blocks.items[block - 1].values[address % BLOCK_BYTES / GRANULE_BYTES] : 0;
}

uint32_t address_index_remove(struct address_index *index, uint64_t address)
{
    struct recent_block *recent = find_block(index, address);
    if (!recent->block)
        return 0;
    struct address_block *block = &index->blocks.items[recent->block - 1];
    uint32_t *slot = &block->values[address % BLOCK_BYTES / GRANULE_BYTES];
    uint32_t value = *slot;
    *slot = 0;
    if (value && --block->used == 0) {
        map_remove(&index->by_start, recent->start);
        block->used = index->first_free;
        index->first_free = recent->block;
        recent->block = 0;
    }
    return value;
}

void address_index_free(struct address_index *index)
{
    ARRAY_FREE(&index->blocks);
    map_free(&index->by_start);
    *index = (struct address_index){0};
}
