/* Finds a blocked thread's bp. It matters only if a frame is addressed by bp before any callee has
 * saved it. Then bp points at that frame's saved bp, just below its return address. The frame's
 * variables may hold stale return addresses, so the search starts above them, by the prologue. */
#include "statprof/wall/frame_pointer.h"

#include <string.h>

#include "arch/arch.h"
#include "base/array.h"
#include "base/eh_frame_header.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/unwind/return_address.h"
#include "runtime/handler/unwind/unwind.h"
#include "statprof/wall/inspect.h"

enum {
    MAX_SEARCHED_BYTES = 256 << 10,
};

struct frame {
    uintptr_t address, sp;
    struct code_module module;
    uintptr_t function; /* its start, or 0 */
};

/* UINTPTR_MAX when the entry cannot be read. */
static uintptr_t function_at_index(const struct eh_frame_header *header, size_t index)
{
    const struct eh_frame_entry *entries = (const void *)(header + 1);
    struct eh_frame_entry entry;
    if (inspect_memory(&entry, (uintptr_t)&entries[index], sizeof entry) != sizeof entry)
        return UINTPTR_MAX;
    return (uintptr_t)header + (uintptr_t)entry.function;
}

/* The frame has a rule, so the decoder has checked the header's layout. */
static uintptr_t function_around(const struct frame *frame)
{
    const struct eh_frame_header *header = frame->module.eh_frame_header;
    struct eh_frame_header copy;
    size_t after;
    if (inspect_memory(&copy, (uintptr_t)header, sizeof copy) != sizeof copy)
        return 0;
    PARTITION_POINT(after, copy.count, function_at_index(header, after) <= frame->address);
    uintptr_t start = after ? function_at_index(header, after - 1) : 0;
    return start <= frame->address ? start : 0;
}

static uintptr_t variables_size(const struct frame *frame)
{
    uint8_t code[PROLOGUE_BYTES + sizeof(int32_t)] = {0};
    size_t size = inspect_memory(code, frame->function,
                                 min_u64(PROLOGUE_BYTES, frame->address - frame->function));
    return prologue_variables_size(code, size);
}

/* Whether the code before this point may have called alloca. */
static bool may_have_grown(const struct frame *frame)
{
    uint8_t code[PAGE_BYTES];
    size_t size = min_u64(sizeof code, frame->address - frame->function);
    size = inspect_memory(code, frame->address - size, size);
    return code_may_move_sp(code, size);
}

/* 0 when the call before `return_address` is indirect. */
static uintptr_t call_target(uintptr_t return_address)
{
    uint8_t call[DIRECT_CALL_LENGTH];
    if (inspect_memory(call, return_address - sizeof call, sizeof call) != sizeof call)
        return 0;
    return direct_call_target(call, return_address);
}

/* A call from another module goes through a stub, which tells nothing. */
static bool calls_another_function(const struct frame *frame, uintptr_t target)
{
    return target >= frame->module.start && target < frame->module.end;
}

static uint32_t search(struct frame *frame, struct stack_window *window, uintptr_t *bp)
{
    if (!module_map_find(frame->address, &frame->module))
        return 0;
    frame->function = function_around(frame);
    uintptr_t first = frame->sp + variables_size(frame) / sizeof first * sizeof first;
    bool has_known_size = frame->function && !may_have_grown(frame);
    bool has_guess = false;
    uintptr_t word;
    for (uintptr_t at = first;
         at < first + MAX_SEARCHED_BYTES && stack_read(window, at + sizeof word, &word);
         at += sizeof word) {
        word = code_address(word);
        if (!unwind_is_return_address(word))
            continue;
        uintptr_t target = call_target(word);
        bool is_called = target && target == frame->function;
        /* There the prologue vouches for it, even if a tail call led here. */
        bool is_expected = has_known_size && at <= first + PROLOGUE_SAVED_REGISTERS * sizeof word;
        if (is_called || is_expected) {
            *bp = at;
            return has_guess ? SAMPLE_RECOVERED : 0;
        }
        /* An indirect call may be ours, but a direct call to us further up is likelier. */
        if (!has_guess && !calls_another_function(frame, target) && !module_map_is_hidden(word)) {
            *bp = at;
            has_guess = true;
        }
    }
    return has_guess ? SAMPLE_RECOVERED : 0;
}

uint32_t frame_pointer_recover(struct registers *registers, struct stack_bounds *copy)
{
    struct stack_window window = stack_window_at(copy, registers->sp);
    struct frame frame = {.address = registers_address(registers), .sp = registers->sp};
    for (;;) {
        struct rule rule = unwind_rule_for(frame.address);
        if (rule.kind == RULE_FROM_BP || rule.kind == RULE_COMPLEX)
            return search(&frame, &window, &registers->bp);
        if (rule.kind != RULE_FROM_SP || rule.bp_slot || !rule.pc_slot || !rule.sp_words)
            return 0;
        frame.sp += words_to_bytes(rule.sp_words);
        if (!stack_read(&window, frame.sp - words_to_bytes(rule.pc_slot), &frame.address))
            return 0;
        frame.address = code_address(frame.address) - 1;
    }
}
