#include "runtime/plugins/handler/name_slots.h"

#include <sys/mman.h>

#include "runtime/handler/state.h"

enum {
    NAME_SLOTS = 1 << 16,
    MAX_PROBES = 32,
};

static struct name_slot *name_table(void)
{
    static struct name_slot *_Atomic table;
    if (!table) {
        struct name_slot *expected = NULL;
        struct name_slot *memory = agent_map(NAME_SLOTS * sizeof *memory);
        if (memory && !atomic_compare_exchange_strong(&table, &expected, memory))
            munmap(memory, NAME_SLOTS * sizeof *memory);
    }
    return table;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return mix_bits(hash);
}

struct name_slot *name_slot_find(uint64_t seed, const char *first, const char *second,
                                 bool may_claim)
{
    uint64_t hash = hash_text(hash_text(seed, first), second) | 1;
    struct name_slot *table = name_table();
    for (size_t probe = 0; table && probe < MAX_PROBES; probe++) {
        struct name_slot *slot = &table[((hash >> 1) + probe) % NAME_SLOTS];
        uint64_t found = slot->hash;
        if ((!found && may_claim && atomic_compare_exchange_strong(&slot->hash, &found, hash)) ||
            found == hash)
            return slot;
    }
    return NULL;
}
