/* A hash table of bitmaps, one for each kilobyte of heap that holds a member, in memory that the
 * collector does not scan. Neighbours share an entry, which keeps recording every object cheap. */
#include "gcprof/live_set.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "gcprof/collector.h"

enum {
    FIRST_CAPACITY = 256,
    FILTER_SIZE = 1 << 12,
    BATCH_SIZE = 256,
    GRANULE_BYTES = 16,
    CHUNK_BYTES = 64 * GRANULE_BYTES
};

struct chunk {
    uintptr_t start;
    uint64_t members; /* a bit for each granule; 0 marks a free slot */
};

struct scratch {
    /* How many chunks hash here, stuck at its maximum. Most frees need only this, and no lock. */
    uint8_t filter[FILTER_SIZE];
    uint64_t deaths[BATCH_SIZE];
};

static struct {
    struct chunk *slots;
    size_t count, capacity;
    struct scratch *scratch;
    size_t death_count;
    bool is_exact;
} set;

/* The chunks of one page are neighbours in the table too, and mostly share a cache line. */
static size_t hash_of(uintptr_t address)
{
    return (address / PAGE_BYTES * UINT64_C(0x9e3779b97f4a7c15) >> 32) *
               (PAGE_BYTES / CHUNK_BYTES) +
           address % PAGE_BYTES / CHUNK_BYTES;
}

static uint64_t bit_of(uintptr_t address)
{
    return UINT64_C(1) << address % CHUNK_BYTES / GRANULE_BYTES;
}

static uint8_t *filter_of(uintptr_t address)
{
    return &set.scratch->filter[hash_of(address) % FILTER_SIZE];
}

static struct chunk *slot_for(uintptr_t address)
{
    size_t index = hash_of(address) & (set.capacity - 1);
    while (set.slots[index].members && address - set.slots[index].start >= CHUNK_BYTES)
        index = (index + 1) & (set.capacity - 1);
    return &set.slots[index];
}

static bool grow(void)
{
    struct chunk *old = set.slots;
    size_t old_capacity = set.capacity;
    size_t capacity = old_capacity ? old_capacity * 2 : FIRST_CAPACITY;
    if (!set.scratch)
        set.scratch = agent_map(sizeof *set.scratch);
    struct chunk *slots = set.scratch ? agent_map(capacity * sizeof *slots) : NULL;
    if (!slots)
        return false;
    set.slots = slots;
    set.capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].members)
            *slot_for(old[i].start) = old[i];
    if (old)
        munmap(old, old_capacity * sizeof *old);
    return true;
}

static void *add_locked(void *object)
{
    uintptr_t address = (uintptr_t)object;
    if (set.count * 2 >= set.capacity && !grow()) {
        agent_warn("Memory ran out for following sampled objects, so live bytes are overstated.");
        return NULL;
    }
    struct chunk *chunk = slot_for(address);
    if (!chunk->members) {
        chunk->start = address - address % CHUNK_BYTES;
        set.count++;
        *filter_of(address) += *filter_of(address) < UINT8_MAX;
    }
    chunk->members |= bit_of(address);
    return NULL;
}

void live_set_add(void *object, bool is_exact)
{
    set.is_exact = is_exact;
    collector.call_with_alloc_lock(add_locked, object);
}

/* Later chunks move back into the hole. */
static void remove_chunk(const struct chunk *chunk)
{
    size_t mask = set.capacity - 1;
    size_t hole = (size_t)(chunk - set.slots);
    uint8_t *sharing = filter_of(chunk->start);
    *sharing -= *sharing < UINT8_MAX;
    for (size_t next = (hole + 1) & mask; set.slots[next].members; next = (next + 1) & mask) {
        if (((next - hash_of(set.slots[next].start)) & mask) >= ((next - hole) & mask)) {
            set.slots[hole] = set.slots[next];
            hole = next;
        }
    }
    set.slots[hole].members = 0;
    set.count--;
}

static void report_deaths(enum death_cause cause)
{
    struct deaths_message head = {cause};
    if (!set.death_count)
        return;
    const struct ring_part parts[] = {{&head, sizeof head},
                                      {set.scratch->deaths, set.death_count * sizeof(uint64_t)}};
    EACH_RECORDING(recording)
        if (recording->settings.alloc_interval)
            recording_note(recording, MESSAGE_DEATHS, parts, COUNT_OF(parts), set.is_exact);
    set.death_count = 0;
}

static void bury(struct chunk *chunk, uintptr_t address, enum death_cause cause)
{
    chunk->members &= ~bit_of(address);
    set.scratch->deaths[set.death_count++] = address;
    if (set.death_count == BATCH_SIZE)
        report_deaths(cause);
}

static void *free_locked(void *object)
{
    struct chunk *chunk = set.count ? slot_for((uintptr_t)object) : NULL;
    if (!chunk || !(chunk->members & bit_of((uintptr_t)object)))
        return NULL;
    bury(chunk, (uintptr_t)object, DEATH_FREED);
    report_deaths(DEATH_FREED);
    if (!chunk->members)
        remove_chunk(chunk);
    return NULL;
}

void live_set_free(void *object)
{
    if (!object || !set.count || !*filter_of((uintptr_t)object))
        return;
    int saved = errno;
    collector.call_with_alloc_lock(free_locked, object);
    errno = saved;
}

/* GC_is_marked alone crashes on an address whose block was just released. */
static bool has_survived(void *object)
{
    return collector.base(object) == object && collector.is_marked(object);
}

/* Returns whether the chunk has gone, so that its slot may hold another. */
static bool sweep_chunk(struct chunk *chunk)
{
    for (uint64_t left = chunk->members; left; left &= left - 1) {
        uintptr_t address = chunk->start + (uintptr_t)__builtin_ctzll(left) * GRANULE_BYTES;
        if (!has_survived((void *)address))
            bury(chunk, address, DEATH_COLLECTED);
    }
    if (chunk->members)
        return false;
    remove_chunk(chunk);
    return true;
}

void live_set_sweep(void)
{
    for (size_t i = 0; set.count && i < set.capacity; i++)
        while (set.slots[i].members && sweep_chunk(&set.slots[i]))
            continue;
    report_deaths(DEATH_COLLECTED);
}

void live_set_clear(void)
{
    if (set.slots) {
        munmap(set.slots, set.capacity * sizeof *set.slots);
        memset(set.scratch->filter, 0, sizeof set.scratch->filter);
    }
    set.slots = NULL;
    set.count = set.capacity = set.death_count = 0;
}
