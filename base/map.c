/* Open addressing with linear probing; removal shifts entries back, so there are no tombstones. */
#include "base/map.h"

#include <stdlib.h>

#include "base/common.h"

static size_t home_of(const struct map *map, uint64_t key)
{
    return mix_bits(key ^ map->seed) & (map->capacity - 1);
}

static struct map_entry *slot_for(const struct map *map, uint64_t key)
{
    size_t index = home_of(map, key);
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static bool grow(struct map *map)
{
    struct map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    grown.seed = map->capacity ? map->seed : mix_bits((uintptr_t)grown.entries);
    MAP_EACH(entry, map)
        *slot_for(&grown, entry->key) = *entry;
    free(map->entries);
    *map = grown;
    return true;
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? slot_for(map, key)->value : 0;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
    if (map->count * 3 >= map->capacity * 2 && !grow(map))
        return false;
    struct map_entry *slot = slot_for(map, key);
    map->count += !slot->value;
    *slot = (struct map_entry){key, value};
    return true;
}

uint64_t map_remove(struct map *map, uint64_t key)
{
    if (!map->count)
        return 0;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot_for(map, key) - map->entries);
    uint64_t value = map->entries[hole].value;
    if (!value)
        return 0;
    for (size_t next = (hole + 1) & mask; map->entries[next].value; next = (next + 1) & mask) {
        size_t home = home_of(map, map->entries[next].key);
        if (((next - home) & mask) >= ((next - hole) & mask)) {
            map->entries[hole] = map->entries[next];
            hole = next;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
    return value;
}

struct map_entry *map_next(const struct map *map, struct map_entry *entry)
{
    for (size_t index = entry ? (size_t)(entry - map->entries) + 1 : 0; index < map->capacity;
         index++)
        if (map->entries[index].value)
            return &map->entries[index];
    return NULL;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
