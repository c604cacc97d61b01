#include "arch/detour.h"

#include <string.h>

#include "arch/flow.h"
#include "arch/x86_64/call.h"
#include "arch/x86_64/length.h"

enum {
    GATE_BYTES = 2,
    JUMP_OPCODE = 0xe9,
    MAX_SKIPPED_BYTES = 12,
    MAX_SEARCHED_BYTES = 16 << 10,
    MAX_WRAPPER_INSTRUCTIONS = 8,
};

static struct flow flow_of(uintptr_t address)
{
    return flow_at(address, &(struct frame_values){0});
}

static struct instruction instruction_at(uintptr_t address)
{
    return instruction_decode((const uint8_t *)address, FLOW_CODE_BYTES);
}

static uintptr_t here(const struct detour *detour)
{
    return (uintptr_t)detour->code + detour->code_bytes;
}

static void emit(struct detour *detour, const void *bytes, size_t size)
{
    memcpy(detour->code + detour->code_bytes, bytes, size);
    detour->code_bytes += size;
}

static void mark(struct detour *detour, uintptr_t origin)
{
    detour->marks[detour->mark_count++] = (struct detour_mark){here(detour), origin};
}

/* False when it is too far. */
static bool store_distance(void *field, uintptr_t from, uintptr_t to)
{
    int32_t distance = (int32_t)(to - from);
    memcpy(field, &distance, sizeof distance);
    return distance == (int64_t)(to - from);
}

static bool emit_branch(struct detour *detour, const uint8_t *opcode, size_t size, uintptr_t target)
{
    emit(detour, opcode, size);
    detour->code_bytes += sizeof(int32_t);
    return store_distance((void *)(here(detour) - sizeof(int32_t)), here(detour), target);
}

static bool emit_jump(struct detour *detour, uintptr_t target)
{
    return emit_branch(detour, &(uint8_t){JUMP_OPCODE}, 1, target);
}

/* The callee returns to the function itself, which has the unwind tables. */
static bool move_call(struct detour *detour, uintptr_t address, size_t length)
{
    static const uint8_t push_word_after_jump[] = {0xff, 0x35, PATCH_BYTES, 0, 0, 0};
    uintptr_t next = address + length;
    uintptr_t callee =
        length == DIRECT_CALL_LENGTH ? direct_call_target((const uint8_t *)address, next) : 0;
    emit(detour, push_word_after_jump, sizeof push_word_after_jump);
    mark(detour, callee);
    bool ok = callee && emit_jump(detour, callee);
    emit(detour, &next, sizeof next);
    return ok;
}

static bool move_branch(struct detour *detour, const uint8_t *code, uintptr_t target)
{
    uint8_t opcode = code[0] == 0x0f ? code[1] : (uint8_t)(code[0] + 0x10);
    return (opcode & 0xf0) == 0x80 && emit_branch(detour, (uint8_t[]){0x0f, opcode}, 2, target);
}

static bool move_plain(struct detour *detour, uintptr_t address, struct instruction instruction)
{
    uint8_t *field = (uint8_t *)here(detour) + instruction.relative_operand;
    emit(detour, (const void *)address, instruction.length);
    if (!instruction.relative_operand)
        return true;
    int32_t distance;
    memcpy(&distance, field, sizeof distance);
    return store_distance(field, here(detour), address + instruction.length + (uintptr_t)distance);
}

/* Returns the next instruction's address, or 0. */
static uintptr_t move_instruction(struct detour *detour, uintptr_t address)
{
    struct instruction instruction = instruction_at(address);
    struct flow flow = flow_of(address);
    uintptr_t next = address + instruction.length;
    bool goes_on = flow.kind == FLOW_NEXT || flow.kind == FLOW_BRANCH;
    /* What follows the end of a short function is another's; a trap may be a debugger's. */
    if (!instruction.length || flow.kind == FLOW_TRAP ||
        (!goes_on && next < detour->site + PATCH_BYTES))
        return 0;
    mark(detour, address);
    bool ok = instruction.is_call      ? move_call(detour, address, instruction.length)
              : flow.kind == FLOW_JUMP ? emit_jump(detour, flow.target)
              : flow.kind == FLOW_BRANCH
                  ? move_branch(detour, (const uint8_t *)address, flow.target)
                  : move_plain(detour, address, instruction);
    return ok ? next : 0;
}

/* Reads on for as long as some branch leads further. A jump to the very entry would pass through
 * the hook again, so that counts too. */
static bool is_branched_into(uintptr_t entry, uintptr_t patch_end, uintptr_t code_end)
{
    uintptr_t furthest = entry;
    for (uintptr_t at = entry; at <= furthest && at + FLOW_CODE_BYTES <= code_end;) {
        struct flow flow = flow_of(at);
        size_t length = instruction_at(at).length;
        bool has_target = flow.kind == FLOW_BRANCH || flow.kind == FLOW_JUMP;
        if (!length || (has_target && flow.target >= entry && flow.target < patch_end))
            return length != 0;
        at += length;
        if (has_target && flow.target > furthest && flow.target - entry < MAX_SEARCHED_BYTES)
            furthest = flow.target;
        if (flow.kind != FLOW_JUMP && flow.kind != FLOW_RETURN && at > furthest &&
            at - entry < MAX_SEARCHED_BYTES)
            furthest = at;
    }
    return false;
}

/* Passes endbr64, and the instructions of one byte that can be undone. Returns the bytes pushed. */
static uint8_t choose_site(struct detour *detour, uintptr_t entry)
{
    const uint8_t *at = (const uint8_t *)entry;
    uint8_t pushed = 0;
    at += memcmp(at, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    for (; (uintptr_t)at - entry < MAX_SKIPPED_BYTES && ((*at & 0xf8) == 0x50 || *at == 0x90); at++)
        pushed += *at == 0x90 ? 0 : sizeof(uintptr_t);
    detour->site = (uintptr_t)at;
    return pushed;
}

static void emit_way_to_hook(struct detour *detour, uintptr_t entry, uint8_t pushed, void *hook)
{
    const uint8_t lea_rsp[] = {0x48, 0x8d, 0x64, 0x24, pushed};
    static const uint8_t jump_by_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    mark(detour, detour->site);
    emit(detour, lea_rsp, pushed ? sizeof lea_rsp : 0);
    mark(detour, entry);
    emit(detour, jump_by_next_word, sizeof jump_by_next_word);
    emit(detour, &hook, sizeof hook);
}

bool detour_build(struct detour *detour, uintptr_t entry, uintptr_t code_end, void *hook)
{
    *detour = (struct detour){0};
    if (entry + MAX_SKIPPED_BYTES + PATCH_BYTES + FLOW_CODE_BYTES > code_end)
        return false;
    emit_way_to_hook(detour, entry, choose_site(detour, entry), hook);
    /* Apart from that word, which the processor would otherwise try to decode. */
    detour->code_bytes = 64;
    detour->original = (void *)here(detour);
    uintptr_t at = entry, patch_end = detour->site + PATCH_BYTES;
    while (at && at < patch_end)
        at = move_instruction(detour, at);
    mark(detour, at);
    memcpy(detour->unpatched, (const void *)detour->site, PATCH_BYTES);
    detour->patched[0] = JUMP_OPCODE;
    return at && emit_jump(detour, at) && instruction_at(detour->site).length >= GATE_BYTES &&
           store_distance(detour->patched + 1, patch_end, (uintptr_t)detour->code) &&
           !is_branched_into(entry, patch_end, code_end);
}

static void store_head(uintptr_t site, const uint8_t bytes[GATE_BYTES])
{
    uint16_t head;
    memcpy(&head, bytes, sizeof head);
    __asm__ volatile("xchgw %0, (%1)" : "+r"(head) : "r"(site) : "memory");
}

void patch_close(uintptr_t site)
{
    store_head(site, (const uint8_t[]){0xeb, 0xfe}); /* a jump to itself */
}

void patch_open(uintptr_t site, const uint8_t bytes[PATCH_BYTES])
{
    memcpy((uint8_t *)site + GATE_BYTES, bytes + GATE_BYTES, PATCH_BYTES - GATE_BYTES);
    store_head(site, bytes);
}

uintptr_t wrapped_function(uintptr_t entry)
{
    for (int i = 0; i < MAX_WRAPPER_INSTRUCTIONS && !instruction_at(entry).is_call; i++) {
        struct flow flow = flow_of(entry);
        if (flow.kind != FLOW_NEXT)
            return flow.kind == FLOW_JUMP ? flow.target : 0;
        entry = flow.next;
    }
    return 0;
}
