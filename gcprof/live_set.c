/* A hash set with linear probing, in memory that the collector does not scan. */
#include "gcprof/live_set.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "gcprof/collector.h"

enum {
    FIRST_CAPACITY = 512,
    FILTER_SIZE = 1 << 15,
    BATCH_SIZE = 256
};

struct scratch {
    /* How many members hash here, stuck at its maximum. Most frees need only this, and no lock. */
    uint8_t filter[FILTER_SIZE];
    uint64_t deaths[BATCH_SIZE];
};

static struct {
    uintptr_t *slots;
    size_t count, capacity;
    struct scratch *scratch;
    size_t death_count;
    bool is_exact;
} set;

static size_t hash_of(uintptr_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15) >> 28;
}

static uint8_t *filter_of(uintptr_t address)
{
    return &set.scratch->filter[hash_of(address) % FILTER_SIZE];
}

static size_t slot_for(uintptr_t address)
{
    size_t index = hash_of(address) & (set.capacity - 1);
    while (set.slots[index] && set.slots[index] != address)
        index = (index + 1) & (set.capacity - 1);
    return index;
}

static bool grow(void)
{
    uintptr_t *old = set.slots;
    size_t old_capacity = set.capacity;
    size_t capacity = old_capacity ? old_capacity * 2 : FIRST_CAPACITY;
    if (!set.scratch)
        set.scratch = agent_map(sizeof *set.scratch);
    uintptr_t *slots = set.scratch ? agent_map(capacity * sizeof *slots) : NULL;
    if (!slots)
        return false;
    set.slots = slots;
    set.capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            slots[slot_for(old[i])] = old[i];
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
    uintptr_t *slot = &set.slots[slot_for(address)];
    if (!*slot) {
        *slot = address;
        set.count++;
        *filter_of(address) += *filter_of(address) < UINT8_MAX;
    }
    return NULL;
}

void live_set_add(void *object, bool is_exact)
{
    set.is_exact = is_exact;
    collector.call_with_alloc_lock(add_locked, object);
}

static void remove_at(size_t hole)
{
    size_t mask = set.capacity - 1;
    uint8_t *members = filter_of(set.slots[hole]);
    *members -= *members < UINT8_MAX;
    for (size_t next = (hole + 1) & mask; set.slots[next]; next = (next + 1) & mask) {
        if (((next - hash_of(set.slots[next])) & mask) >= ((next - hole) & mask)) {
            set.slots[hole] = set.slots[next];
            hole = next;
        }
    }
    set.slots[hole] = 0;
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

static void bury(size_t index, enum death_cause cause)
{
    set.scratch->deaths[set.death_count++] = set.slots[index];
    remove_at(index);
    if (set.death_count == BATCH_SIZE)
        report_deaths(cause);
}

static void *free_locked(void *object)
{
    size_t index = set.count ? slot_for((uintptr_t)object) : 0;
    if (set.count && set.slots[index]) {
        bury(index, DEATH_FREED);
        report_deaths(DEATH_FREED);
    }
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

void live_set_sweep(void)
{
    for (size_t i = 0; set.count && i < set.capacity; i++)
        while (set.slots[i] && !has_survived((void *)set.slots[i]))
            bury(i, DEATH_COLLECTED);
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
