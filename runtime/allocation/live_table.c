/* A hash table of bitmaps, one for each kilobyte of heap that holds a member, in memory that the
 * collector does not scan. Neighbours share an entry, which keeps recording every object cheap. */
#include "runtime/allocation/live_table.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/handler/send.h"

enum {
    FIRST_CAPACITY = 256,
    FILTER_SIZE = 1 << 12,
    BATCH_SIZE = 256,
    GRANULE_BYTES = 16,
    CHUNK_BYTES = 64 * GRANULE_BYTES
};

struct live_chunk {
    uintptr_t start;
    uint64_t members; /* a bit for each granule; 0 marks a free slot */
};

struct live_scratch {
    /* How many chunks hash here, stuck at its maximum. Most frees need only this, and no lock. */
    uint8_t filter[FILTER_SIZE];
    uint64_t deaths[BATCH_SIZE];
};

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

static uint8_t *filter_of(const struct live_table *table, uintptr_t address)
{
    return &table->scratch->filter[hash_of(address) % FILTER_SIZE];
}

static struct live_chunk *slot_for(struct live_table *table, uintptr_t address)
{
    size_t index = hash_of(address) & (table->capacity - 1);
    while (table->slots[index].members && address - table->slots[index].start >= CHUNK_BYTES)
        index = (index + 1) & (table->capacity - 1);
    return &table->slots[index];
}

static bool grow(struct live_table *table)
{
    struct live_chunk *old = table->slots;
    size_t old_capacity = table->capacity;
    size_t capacity = old_capacity ? old_capacity * 2 : FIRST_CAPACITY;
    if (!table->scratch)
        table->scratch = agent_map(sizeof *table->scratch);
    struct live_chunk *slots = table->scratch ? agent_map(capacity * sizeof *slots) : NULL;
    if (!slots)
        return false;
    table->slots = slots;
    table->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].members)
            *slot_for(table, old[i].start) = old[i];
    if (old)
        munmap(old, old_capacity * sizeof *old);
    return true;
}

void live_table_add(struct live_table *table, uintptr_t address)
{
    if (table->count * 2 >= table->capacity && !grow(table)) {
        agent_warn("Memory ran out for following sampled objects, so live bytes are overstated.");
        return;
    }
    struct live_chunk *chunk = slot_for(table, address);
    if (!chunk->members) {
        chunk->start = address - address % CHUNK_BYTES;
        table->count++;
        *filter_of(table, address) += *filter_of(table, address) < UINT8_MAX;
    }
    chunk->members |= bit_of(address);
}

/* Later chunks move back into the hole. */
static void remove_chunk(struct live_table *table, const struct live_chunk *chunk)
{
    size_t mask = table->capacity - 1;
    size_t hole = (size_t)(chunk - table->slots);
    uint8_t *sharing = filter_of(table, chunk->start);
    *sharing -= *sharing < UINT8_MAX;
    for (size_t next = (hole + 1) & mask; table->slots[next].members; next = (next + 1) & mask) {
        if (((next - hash_of(table->slots[next].start)) & mask) >= ((next - hole) & mask)) {
            table->slots[hole] = table->slots[next];
            hole = next;
        }
    }
    table->slots[hole].members = 0;
    table->count--;
}

static void report_deaths(struct live_table *table, enum death_cause cause)
{
    struct deaths_message head = {cause};
    if (!table->death_count)
        return;
    const struct ring_part parts[] = {
        {&head, sizeof head}, {table->scratch->deaths, table->death_count * sizeof(uint64_t)}};
    EACH_RECORDING(recording)
        if (recording->settings.alloc_interval)
            recording_note(recording, MESSAGE_DEATHS, parts, COUNT_OF(parts), table->is_exact);
    table->death_count = 0;
}

static void bury(struct live_table *table, struct live_chunk *chunk, uintptr_t address,
                 enum death_cause cause)
{
    chunk->members &= ~bit_of(address);
    table->scratch->deaths[table->death_count++] = address;
    if (table->death_count == BATCH_SIZE)
        report_deaths(table, cause);
}

bool live_table_may_hold(const struct live_table *table, uintptr_t address)
{
    /* Without the lock, the count may be seen before the memory that was mapped for it. */
    return table->count && table->scratch && *filter_of(table, address);
}

void live_table_free(struct live_table *table, uintptr_t address, const uintptr_t *moved_to)
{
    struct live_chunk *chunk = table->count ? slot_for(table, address) : NULL;
    if (!chunk || !(chunk->members & bit_of(address)))
        return;
    bury(table, chunk, address, DEATH_FREED);
    if (moved_to)
        table->scratch->deaths[table->death_count++] = *moved_to;
    report_deaths(table, moved_to ? DEATH_MOVED : DEATH_FREED);
    if (!chunk->members)
        remove_chunk(table, chunk);
}

/* Returns whether the chunk has gone, so that its slot may hold another. */
static bool sweep_chunk(struct live_table *table, struct live_chunk *chunk,
                        survival_test *has_survived)
{
    for (uint64_t left = chunk->members; left; left &= left - 1) {
        uintptr_t address = chunk->start + (uintptr_t)__builtin_ctzll(left) * GRANULE_BYTES;
        if (!has_survived((void *)address))
            bury(table, chunk, address, DEATH_COLLECTED);
    }
    if (chunk->members)
        return false;
    remove_chunk(table, chunk);
    return true;
}

void live_table_sweep(struct live_table *table, survival_test *has_survived)
{
    for (size_t i = 0; table->count && i < table->capacity; i++)
        while (table->slots[i].members && sweep_chunk(table, &table->slots[i], has_survived))
            continue;
    report_deaths(table, DEATH_COLLECTED);
}

void live_table_clear(struct live_table *table)
{
    if (table->slots) {
        munmap(table->slots, table->capacity * sizeof *table->slots);
        memset(table->scratch->filter, 0, sizeof table->scratch->filter);
    }
    table->slots = NULL;
    table->count = table->capacity = table->death_count = 0;
}
