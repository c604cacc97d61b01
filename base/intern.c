#include "base/intern.h"

#include <string.h>

#include "base/common.h"

static uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t size)
{
    uint64_t hash = seed ^ size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, min_u64(sizeof word, size - at));
        hash = mix_bits(hash ^ word);
    }
    return hash;
}

static bool add(struct intern_table *table, uint64_t hash, const void *bytes, size_t size)
{
    char *copy = malloc(size + 1);
    if (!copy || !ARRAY_RESERVE(&table->entries, table->entries.count + 1) ||
        !map_put(&table->by_hash, hash, table->entries.count + 1)) {
        free(copy);
        return false;
    }
    memcpy(copy, bytes, size);
    copy[size] = '\0';
    table->entries.items[table->entries.count++] = (struct interned){copy, size};
    return true;
}

/* Returns the id, or 0 with a free key in `hash`. */
static uint32_t search(const struct intern_table *table, const void *bytes, size_t size,
                       uint64_t *hash)
{
    /* A code address varies from run to run, which is all that a seed needs to do. */
    *hash = hash_bytes((uintptr_t)&hash_bytes, bytes, size);
    for (uint32_t id; (id = (uint32_t)map_get(&table->by_hash, *hash)); ++*hash) {
        const struct interned *entry = &table->entries.items[id - 1];
        if (entry->size == size && memcmp(entry->bytes, bytes, size) == 0)
            return id;
    }
    return 0;
}

uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t size)
{
    uint64_t hash;
    return search(table, bytes, size, &hash);
}

bool intern_bytes(struct intern_table *table, const void *bytes, size_t size, uint32_t *id)
{
    uint64_t hash;
    *id = size ? search(table, bytes, size, &hash) : 0;
    if (*id || size == 0)
        return true;
    if (!add(table, hash, bytes, size))
        return false;
    *id = (uint32_t)table->entries.count;
    return true;
}

bool intern_text(struct intern_table *table, const char *text, uint32_t *id)
{
    return intern_bytes(table, text, text ? strlen(text) : 0, id);
}

const char *intern_copy(struct intern_table *table, const char *text)
{
    uint32_t id;
    return intern_text(table, text, &id) ? interned_text(table, id) : NULL;
}

const char *interned_text(const struct intern_table *table, uint32_t id)
{
    return id ? table->entries.items[id - 1].bytes : "";
}

void intern_table_free(struct intern_table *table)
{
    ARRAY_EACH(entry, &table->entries)
        free(entry->bytes);
    ARRAY_FREE(&table->entries);
    map_free(&table->by_hash);
}
