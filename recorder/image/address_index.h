/* From the addresses of the collector's objects to non-zero numbers. Neighbours share a block, so a
 * run of allocations or deaths costs one lookup in the map, and few cache misses. A zeroed index is
 * empty. */
#ifndef RECORDER_IMAGE_ADDRESS_INDEX_H
#define RECORDER_IMAGE_ADDRESS_INDEX_H

#include "base/array.h"
#include "base/map.h"

enum {
    GRANULES_PER_BLOCK = 256, /* the collector's own blocks have as many */
    RECENT_BLOCKS = 64
};

struct address_block {
    uint32_t used; /* in a free block, the next free one's index + 1 */
    uint32_t values[GRANULES_PER_BLOCK];
};

struct address_index {
    ARRAY(struct address_block) blocks;
    struct map by_start; /* to index + 1 */
    uint32_t first_free; /* index + 1 */
    struct recent_block {
        uint64_t start;
        uint32_t block; /* index + 1, or 0 when there is none */
    } recent[RECENT_BLOCKS];
};

/* Gives the value that was there, or 0. False when memory ran out. */
bool address_index_put(struct address_index *index, uint64_t address, uint32_t value,
                       uint32_t *replaced);
/* Both return the value that was there, or 0. */
uint32_t address_index_get(struct address_index *index, uint64_t address);
uint32_t address_index_remove(struct address_index *index, uint64_t address);
void address_index_free(struct address_index *index);

#endif
