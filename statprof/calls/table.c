#include "statprof/calls/table.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/signal_mask.h"
#include "runtime/handler/state.h"

enum {
    FIRST_CAPACITY = 128
};

static void *map_pages(size_t size)
{
    int saved = errno;
    void *memory = agent_map(size);
    errno = saved;
    return memory;
}

/* Signals wait, because a handler that jumped out after the move would leave the region with an
 * address that may by then be the host's. */
bool region_grow(struct region *region)
{
    int saved = errno;
    sigset_t previous = block_all_signals();
    size_t size = region->size ? 2 * region->size : PAGE_BYTES;
    void *start =
        region->size ? mremap(region->start, region->size, size, MREMAP_MAYMOVE) : map_pages(size);
    bool has_grown = start && start != MAP_FAILED;
    if (has_grown)
        *region = (struct region){start, size};
    restore_signals(&previous);
    errno = saved;
    return has_grown;
}

void region_free(struct region *region)
{
    struct region old = *region;
    *region = (struct region){0};
    if (old.size)
        munmap(old.start, old.size);
}

static bool grow(struct wide_map *map)
{
    struct wide_map old = *map;
    struct wide_map grown = {.count = old.count,
                             .capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY};
    grown.entries = map_pages(grown.capacity * sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (const struct wide_entry *entry = old.entries; old.capacity > entry - old.entries; entry++)
        if (entry->value)
            *wide_map_slot(&grown, entry->first, entry->second) = *entry;
    *map = grown;
    wide_map_free(&old);
    return true;
}

bool wide_map_put(struct wide_map *map, uint64_t first, uint64_t second, uint64_t value)
{
    if (map->count >= map->capacity / 2 && !grow(map))
        return false;
    struct wide_entry *entry = wide_map_slot(map, first, second);
    map->count += !entry->value;
    *entry = (struct wide_entry){first, second, value};
    return true;
}

void wide_map_free(struct wide_map *map)
{
    struct wide_map old = *map;
    *map = (struct wide_map){0};
    if (old.capacity)
        munmap(old.entries, old.capacity * sizeof *old.entries);
}
