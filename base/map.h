/* The one hash map, from 64-bit keys to non-zero 64-bit values. A zeroed one is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    uint64_t value; /* 0 marks a free slot */
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
    uint64_t seed; /* so that a crafted file cannot choose its collisions */
};

/* 0 when the key is absent. */
uint64_t map_get(const struct map *map, uint64_t key);
/* False when memory ran out. */
bool map_put(struct map *map, uint64_t key, uint64_t value);
/* Returns the value that was there, or 0. */
uint64_t map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/* The used entry after `entry` (NULL for the first), in no stable order. */
struct map_entry *map_next(const struct map *map, struct map_entry *entry);

#define MAP_EACH(entry, map)                                                                       \
    for (struct map_entry *entry = map_next(map, NULL); entry; (entry) = map_next(map, entry))

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#endif
