/* Texts that plugins build at run time and need for good. Nobody waits for a writer: one that loses
 * the race for a slot only wastes its copy. */
#include <string.h>
#include <sys/mman.h>

#include "include/rtprof/plugin.h"
#include "runtime/handler/state.h"

enum {
    TEXT_SLOTS = 1 << 16,
    MAX_PROBES = 64,
    MAX_TEXT_BYTES = 255,
    ROOM_BYTES = 2 << 20,
};

struct kept_texts {
    _Atomic uint32_t slots[TEXT_SLOTS]; /* an offset in `room`, plus 1 */
    _Atomic size_t used_bytes;
    char room[ROOM_BYTES];
};

static struct kept_texts *kept_texts(void)
{
    static struct kept_texts *_Atomic texts;
    if (!texts) {
        struct kept_texts *expected = NULL, *memory = agent_map(sizeof *memory);
        if (memory && !atomic_compare_exchange_strong(&texts, &expected, memory))
            munmap(memory, sizeof *memory);
    }
    return texts;
}

/* Returns what the slot holds then, or 0 when there is no room. */
static uint32_t fill_slot(struct kept_texts *texts, _Atomic uint32_t *slot, const char *text,
                          size_t length)
{
    size_t offset = atomic_fetch_add(&texts->used_bytes, length + 1);
    uint32_t found = 0;
    if (offset + length >= ROOM_BYTES)
        return 0;
    memcpy(texts->room + offset, text, length);
    return atomic_compare_exchange_strong(slot, &found, offset + 1) ? (uint32_t)offset + 1 : found;
}

const char *rtprof_keep_text(const char *text)
{
    struct kept_texts *texts = text ? kept_texts() : NULL;
    if (!texts)
        return NULL;
    size_t length = strnlen(text, MAX_TEXT_BYTES);
    uint64_t hash = length;
    for (size_t i = 0; i < length; i++)
        hash = hash * 131 + (unsigned char)text[i];
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        _Atomic uint32_t *slot = &texts->slots[(mix_bits(hash) + probe) % TEXT_SLOTS];
        uint32_t found = *slot ? *slot : fill_slot(texts, slot, text, length);
        if (!found)
            return NULL;
        const char *kept = texts->room + found - 1;
        if (strncmp(kept, text, length) == 0 && !kept[length])
            return kept;
    }
    return NULL;
}
