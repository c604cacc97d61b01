/* Growable memory for counting calls. base/array.h and base/map.h will not do here: a call may come
 * from a signal handler or from inside the host's own malloc, so these use only mmap. Zeroed, both
 * are empty. They leave errno alone. */
#ifndef STATPROF_CALLS_TABLE_H
#define STATPROF_CALLS_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct region {
    void *start;
    size_t size;
};

/* Doubles it, and may move it. New bytes are zero. */
bool region_grow(struct region *region);
void region_free(struct region *region);

/* `size` may exceed the last one asked for by at most a page. */
static inline bool region_reserve(struct region *region, size_t size)
{
    return size <= region->size || region_grow(region);
}

struct wide_entry {
    uint64_t first, second;
    uint64_t value; /* 0 marks a free slot */
};

/* From keys of two words to non-zero values. */
struct wide_map {
    struct wide_entry *entries;
    uint32_t count, capacity;
};

/* The key's slot, or the free one where it belongs. The map must not be empty. */
static inline struct wide_entry *wide_map_slot(const struct wide_map *map, uint64_t first,
                                               uint64_t second)
{
    uint64_t hash = (first + second * UINT64_C(0xbf58476d1ce4e5b9)) * UINT64_C(0x9e3779b97f4a7c15);
    for (uint64_t index = (hash >> 32) * map->capacity >> 32;; index++) {
        struct wide_entry *entry = &map->entries[index & (map->capacity - 1)];
        if ((entry->first == first && entry->second == second) || !entry->value)
            return entry;
    }
}

/* 0 when the key is absent. */
static inline uint64_t wide_map_get(const struct wide_map *map, uint64_t first, uint64_t second)
{
    return map->count ? wide_map_slot(map, first, second)->value : 0;
}

bool wide_map_put(struct wide_map *map, uint64_t first, uint64_t second, uint64_t value);
void wide_map_free(struct wide_map *map);

#endif
