#include "statprof/lines/handler/count_lines.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "runtime/handler/definitions.h"
#include "runtime/handler/modules.h"

enum {
    RETIRED_BLOCK = 1,
    MOST_PROBES = 1024,
    MAX_TEXT_BYTES = 1000
};

struct line_counting line_counting;

static struct line_counts *table_of(const struct recording *recording)
{
    struct line_counts *table = line_counting.tables[recording->slot];
    return table && recording_accepts(recording) ? table : NULL;
}

static bool is_counting(void)
{
    return table_of(&agent.recordings[RECORDING_OUTER]) ||
           table_of(&agent.recordings[RECORDING_API]);
}

static void add_to_counter(size_t counter, uint64_t amount)
{
    EACH_RECORDING(recording) {
        struct line_counts *table = table_of(recording);
        if (table)
            atomic_fetch_add_explicit(&table->counters[counter], amount, memory_order_relaxed);
    }
}

static void count_overflow(void)
{
    EACH_RECORDING(recording) {
        struct line_counts *table = table_of(recording);
        if (table)
            table->overflows++;
    }
}

void line_counting_announce(void)
{
    EACH_RECORDING(recording) {
        struct line_counts *table = table_of(recording);
        if (!table || !recording_enter(recording))
            continue;
        table->definitions = line_counting.definitions;
        definitions_send(recording);
        recording_leave(recording);
    }
}

static bool define(unsigned type, const struct ring_part *parts, size_t part_count)
{
    bool is_defined = definitions_add(type, parts, part_count) != 0;
    line_counting.definitions++;
    line_counting_announce();
    return is_defined;
}

static __attribute__((noinline, cold)) void define_block(size_t slot, uintptr_t return_address)
{
    int saved = errno;
    struct code_module module;
    struct block_message message = {slot, return_address};
    module_map_find(return_address, &module);
    define(MESSAGE_BLOCK, &(struct ring_part){&message, sizeof message}, 1);
    errno = saved;
}

/* Blocks are at least a call apart, so the address is its own hash, and a loop's counters share
 * pages and cache lines. */
static void count_block(uintptr_t return_address)
{
    _Atomic uintptr_t *blocks = line_counting.blocks;
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        size_t slot = (return_address / 4 + probe) % BLOCK_COUNTERS;
        uintptr_t owner = atomic_load_explicit(&blocks[slot], memory_order_relaxed);
        if (!owner && atomic_compare_exchange_strong(&blocks[slot], &owner, return_address))
            define_block(slot, return_address);
        else if (owner != return_address)
            continue;
        add_to_counter(slot, 1);
        return;
    }
    count_overflow();
}

/* What -fsanitize-coverage=trace-pc calls at the start of each basic block. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED void __sanitizer_cov_trace_pc(void)
{
    if (is_counting())
        count_block((uintptr_t)__builtin_return_address(0));
}

void line_counting_retire_unloaded(void)
{
    _Atomic uintptr_t *blocks = line_counting.definitions ? line_counting.blocks : NULL;
    struct dl_find_object object;
    for (size_t slot = 0; blocks && slot < BLOCK_COUNTERS; slot++) {
        uintptr_t address = blocks[slot];
        if (address > RETIRED_BLOCK && _dl_find_object((void *)address, &object) != 0)
            blocks[slot] = RETIRED_BLOCK;
    }
}

int rtprof_lines_wanted(void)
{
    EACH_RECORDING(recording)
        if (table_of(recording) && (recording->settings.calls & RTPROF_CALLS_LINES))
            return 1;
    return 0;
}

static struct ring_part text_part(const char *text)
{
    return (struct ring_part){text ? text : "", text ? strnlen(text, MAX_TEXT_BYTES) : 0};
}

uint32_t rtprof_line_define(const char *function, const char *file, uint32_t function_line,
                            uint32_t line)
{
    uint64_t id = ++line_counting.lines_defined;
    if (id >= LINE_COUNTERS) {
        count_overflow();
        return 0;
    }
    int saved = errno;
    struct line_message head = {BLOCK_COUNTERS + id, function_line, line};
    const struct ring_part parts[] = {
        {&head, sizeof head}, text_part(function), {"", 1}, text_part(file), {"", 1}};
    bool is_defined = define(MESSAGE_LINE, parts, COUNT_OF(parts));
    errno = saved;
    return is_defined ? (uint32_t)id : 0;
}

void rtprof_line_count(uint32_t id, uint64_t instructions)
{
    if (id && id < LINE_COUNTERS)
        add_to_counter(BLOCK_COUNTERS + (size_t)id, instructions);
}
