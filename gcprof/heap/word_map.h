/* A hash map for the snapshot's process, which cannot use malloc. A zeroed one is empty. */
#ifndef GCPROF_HEAP_WORD_MAP_H
#define GCPROF_HEAP_WORD_MAP_H

#include <stddef.h>
#include <stdint.h>

struct word_map {
    struct word_entry {
        uintptr_t key, value;
    } * entries;
    size_t count, capacity;
};

/* Neither a key nor a value may be 0, which stands for an absent one. */
uintptr_t word_map_get(const struct word_map *map, uintptr_t key);
void word_map_put(struct word_map *map, uintptr_t key, uintptr_t value);

#endif
