/* Entries have the ring's layout. A writer claims the first zero word by compare-and-swap, so its
 * size is visible at once and nobody waits for a writer that was interrupted. */
#include "runtime/handler/definitions.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    MOST_LOG_BYTES = 64 << 20,
    MAX_NAME_BYTES = 1000
};

static char *_Atomic log_start;
static _Atomic uint32_t log_bytes;
static _Atomic uint32_t log_end; /* may trail the true end while a writer is at work */
static _Atomic uint32_t name_count;
static _Atomic bool is_full;

/* Untouched pages are free, except to a program whose address space is limited. */
static uint32_t affordable_bytes(void)
{
    struct rlimit limit;
    uint64_t share = getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur / 128 : UINT64_MAX;
    return (uint32_t)round_up(min_u64(share, MOST_LOG_BYTES), PAGE_BYTES);
}

static bool map_log(void)
{
    if (log_start)
        return true;
    char *expected = NULL;
    atomic_compare_exchange_strong(&log_bytes, &(uint32_t){0}, affordable_bytes());
    char *memory = agent_map(log_bytes);
    if (memory && !atomic_compare_exchange_strong(&log_start, &expected, memory))
        munmap(memory, log_bytes);
    return log_start != NULL;
}

static _Atomic uint64_t *word_at(uint32_t offset)
{
    return (_Atomic uint64_t *)(log_start + offset);
}

static void advance(_Atomic uint32_t *position, uint32_t to)
{
    uint32_t seen = atomic_load(position);
    while (seen < to && !atomic_compare_exchange_weak(position, &seen, to))
        continue;
}

uint32_t definitions_add(unsigned type, const struct ring_part *parts, size_t part_count)
{
    size_t size = ring_parts_size(parts, part_count);
    for (uint32_t offset = log_end; map_log() && offset + 8 + size <= log_bytes;) {
        uint64_t word = 0;
        if (atomic_compare_exchange_strong(word_at(offset), &word,
                                           RING_PENDING | RING_WORD(type, size))) {
            ring_parts_copy(log_start + offset + 8, parts, part_count);
            atomic_store(word_at(offset), RING_COMMITTED | RING_WORD(type, size));
            advance(&log_end, (uint32_t)(offset + 8 + size));
            return offset / 8 + 1;
        }
        offset += 8 + RING_WORD_SIZE(word);
    }
    is_full = true;
    return 0;
}

uint32_t definitions_add_place(const char *name, const char *file, struct name_message head)
{
    head.id = ++name_count;
    const struct ring_part parts[] = {
        {&head, sizeof head},
        {name, strnlen(name, MAX_NAME_BYTES)},
        {"", 1},
        {file, file ? strnlen(file, MAX_NAME_BYTES) : 0},
        {"", 1},
    };
    return definitions_add(MESSAGE_NAME, parts, COUNT_OF(parts)) ? head.id : 0;
}

uint32_t definitions_add_name(const char *name, const char *file, uint32_t line, uint32_t roles)
{
    return definitions_add_place(
        name, file, (struct name_message){.roles = roles, .function_line = line, .line = line});
}

/* Their writers did not come through the fork. */
void definitions_drop_pending(void)
{
    uint32_t offset = 0;
    for (uint64_t word; log_start && offset < log_bytes && (word = *word_at(offset));) {
        if (!(word & RING_COMMITTED))
            *word_at(offset) = RING_COMMITTED | RING_WORD(MESSAGE_PADDING, RING_WORD_SIZE(word));
        offset += 8 + RING_WORD_SIZE(word);
    }
    log_end = offset;
}

static bool send_warning(struct recording *recording, const char *text)
{
    return ring_write(&recording->ring, RING_ESSENTIAL, MESSAGE_WARNING,
                      &(struct ring_part){text, strlen(text) + 1}, 1);
}

/* One that does not fit even an empty ring would hold up every sample. */
static bool give_up_if_too_large(struct recording *recording, uint64_t word)
{
    const struct ring *ring = &recording->ring;
    if (RING_WORD_SIZE(word) + 2 * sizeof word <= ring->capacity / 2 ||
        (RING_WORD_SIZE(word) + 2 * sizeof word <= ring->capacity &&
         ring->header->head != ring->header->tail))
        return false;
    return send_warning(recording, "A module's path, a name or a set of labels is missing, since "
                                   "it does not fit the ring; raise --ring-size.");
}

static bool send_entry(struct recording *recording, uint32_t offset, uint64_t word)
{
    struct definition_head head = {.serial = offset / 8 + 1, .type = RING_WORD_TYPE(word)};
    const struct ring_part parts[] = {{&head, sizeof head},
                                      {log_start + offset + 8, RING_WORD_SIZE(word)}};
    return head.type == MESSAGE_PADDING ||
           ring_write(&recording->ring, RING_ESSENTIAL, MESSAGE_DEFINITION, parts,
                      COUNT_OF(parts)) ||
           give_up_if_too_large(recording, word);
}

bool definitions_send(struct recording *recording)
{
    if (is_full && !recording->knows_log_is_full)
        recording->knows_log_is_full = send_warning(
            recording, "The table of modules, names and labels is full; later ones have no names.");
    bool all_sent = true;
    for (uint32_t offset = recording->definitions_sent, end = log_end; offset < end;) {
        uint64_t word = atomic_load(word_at(offset));
        if (!(word & RING_COMMITTED))
            all_sent = false; /* nothing can refer to it yet; come back for it */
        else if (!send_entry(recording, offset, word))
            return false;
        offset += 8 + RING_WORD_SIZE(word);
        if (all_sent)
            advance(&recording->definitions_sent, offset);
    }
    return true;
}
