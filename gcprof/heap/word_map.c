#include "gcprof/heap/word_map.h"

#include <sys/mman.h>

#include "gcprof/heap/output.h"

enum {
    FIRST_ENTRIES = 1024
};

static struct word_entry *entry_for(const struct word_map *map, uintptr_t key)
{
    size_t at = mix_bits(key) & (map->capacity - 1);
    while (map->entries[at].key && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static void grow(struct word_map *map)
{
    struct word_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_ENTRIES;
    map->entries = child_map(map->capacity * sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *entry_for(map, old.entries[i].key) = old.entries[i];
    if (old.entries)
        munmap(old.entries, old.capacity * sizeof *old.entries);
}

uintptr_t word_map_get(const struct word_map *map, uintptr_t key)
{
    return map->count ? entry_for(map, key)->value : 0;
}

void word_map_put(struct word_map *map, uintptr_t key, uintptr_t value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    struct word_entry *entry = entry_for(map, key);
    map->count += !entry->key;
    *entry = (struct word_entry){key, value};
}
