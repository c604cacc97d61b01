#include "gcprof/heap/root_scan.h"

#include <string.h>

#include "gcprof/heap/holders.h"
#include "gcprof/heap/index.h"
#include "gcprof/heap/output.h"
#include "gcprof/heap/pointers.h"
#include "runtime/handler/memory.h"

/* The collector's fixed kinds of object. */
enum {
    KIND_UNCOLLECTABLE = 2,
    KIND_ATOMIC_UNCOLLECTABLE = 3,
};

static void add_pointer(uintptr_t slot, uintptr_t word, bool is_in_stack)
{
    int64_t edge = pointers_follow(word, is_in_stack);
    if (edge != NO_EDGE && !pointers_slot_is_taken(slot))
        output_root_pointer(slot, (uint32_t)edge);
}

static uintptr_t word_at(const struct root_range *range, uintptr_t slot)
{
    if (range->saved && slot - range->start < SAVED_STACK_BYTES)
        return range->saved[(slot - range->start) / sizeof slot];
    return *(const uintptr_t *)slot;
}

/* From the top down, since a stack whose extent was guessed ends at its guard page. */
void root_scan_words(const struct root_range *range,
                     void (*visit)(uintptr_t slot, uintptr_t word, bool is_in_stack))
{
    if (range->start == range->end) {
        visit(0, range->start, false);
        return;
    }
    const uintptr_t word_bytes = sizeof(uintptr_t);
    uintptr_t end = range->end - range->end % word_bytes;
    for (uintptr_t start; end > range->start; end = start) {
        start = max_u64(range->start, (end - 1) - (end - 1) % PAGE_BYTES);
        bool is_readable = memory_is_readable(start);
        if (!is_readable && range->kind == ROOT_STACK)
            return;
        for (uintptr_t slot = start; is_readable && slot < end; slot += word_bytes)
            visit(slot, word_at(range, slot), range->kind == ROOT_STACK);
    }
}

static void write_range(const struct root_range *range)
{
    struct transfer_root root = {
        .kind = range->kind, .start = range->start, .size_bytes = range->end - range->start};
    if (range->thread) {
        root.thread = (uint64_t)range->thread->tid;
        memcpy(root.name, range->thread->name, sizeof range->thread->name);
    }
    if (range->start == range->end || !holders_begin_stack(range->end))
        output_begin_root(&root);
    root_scan_words(range, add_pointer);
}

/* False when it was there already. */
static bool add_to_set(uint8_t *bits, uint32_t number)
{
    bool is_new = !(bits[number / 8] >> number % 8 & 1);
    bits[number / 8] |= (uint8_t)(1U << number % 8);
    return is_new;
}

/* Follows first words for as long as they link whole objects of one size and kind. */
static void follow_free_list(const struct heap_index *index, uintptr_t link, uint8_t *listed)
{
    struct object head, object;
    if (!heap_index_find(index, link, &head))
        return;
    while (heap_index_find(index, link, &object) && object.address == link &&
           object.block->object_bytes == head.block->object_bytes &&
           object.block->kind == head.block->kind && add_to_set(listed, object.number)) {
        output_root_pointer(0, edge_to(object.number, false));
        link = *(const uintptr_t *)link;
    }
}

/* The collector marks the free lists of threads, and free uncollectable objects, without a call
 * that shows it. Their heads lie in its own data. This root counts only for what no other reaches,
 * so a wrong guess takes no blame away. */
static void write_collector_data(const struct heap_index *index, const struct roots *roots,
                                 uint8_t *listed)
{
    output_begin_root(&(struct transfer_root){.kind = ROOT_COLLECTOR});
    for (uintptr_t slot = roots->collector_data_start;
         slot + sizeof slot <= roots->collector_data_end; slot += sizeof slot)
        follow_free_list(index, *(const uintptr_t *)slot, listed);
}

static void write_uncollectable(const struct heap_index *index)
{
    output_begin_root(&(struct transfer_root){.kind = ROOT_UNCOLLECTABLE});
    for (struct object object = {0}; heap_index_next(index, &object);) {
        int kind = object.block->kind;
        if (kind == KIND_UNCOLLECTABLE || kind == KIND_ATOMIC_UNCOLLECTABLE)
            output_root_pointer(0, edge_to(object.number, false));
    }
}

void root_scan(const struct heap_index *index, const struct roots *roots)
{
    for (size_t i = 0; i < roots->count; i++)
        write_range(&roots->ranges[i]);
    write_uncollectable(index);
    write_collector_data(index, roots, child_map(index->objects / 8 + 1));
}
