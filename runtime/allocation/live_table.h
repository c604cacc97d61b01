/* The addresses of sampled objects that are not known to be dead, for any allocator. The recorder
 * keeps their sizes and stacks, and hears of each death. The owner does the locking. */
#ifndef RUNTIME_ALLOCATION_LIVE_TABLE_H
#define RUNTIME_ALLOCATION_LIVE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is empty. */
struct live_table {
    struct live_chunk *slots;
    size_t count, capacity;
    struct live_scratch *scratch;
    size_t death_count;
    bool is_exact; /* reports of deaths wait for room in the ring */
};

typedef bool survival_test(void *object);

void live_table_add(struct live_table *table, uintptr_t address);
/* Needs no lock. False for most addresses that are not in the table. */
bool live_table_may_hold(const struct live_table *table, uintptr_t address);
/* `moved_to` is NULL, unless realloc has moved the object: to there, or to 0 if that is not known.
 */
void live_table_free(struct live_table *table, uintptr_t address, const uintptr_t *moved_to);
void live_table_sweep(struct live_table *table, survival_test *has_survived);
void live_table_clear(struct live_table *table);

#endif
