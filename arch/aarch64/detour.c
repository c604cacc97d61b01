#include "arch/detour.h"

#include "arch/aarch64/instructions.h"

enum {
    MAX_WRAPPER_INSTRUCTIONS = 8
};

static const uint32_t landing_pad = 0xd503245f, pad_mask = 0xffffff3f, any_pad = 0xd503241f;

static uintptr_t here(const struct detour *detour)
{
    return (uintptr_t)detour->code + detour->code_bytes;
}

static void emit(struct detour *detour, uintptr_t origin, uint32_t word)
{
    detour->marks[detour->mark_count++] = (struct detour_mark){here(detour), origin};
    memcpy(detour->code + detour->code_bytes, &word, sizeof word);
    detour->code_bytes += sizeof word;
}

static uint32_t jump(uintptr_t from, uintptr_t to)
{
    return 0x14000000 | bits_at((uint32_t)((to - from) / INSTRUCTION_BYTES), 0, 26);
}

static void emit_constant(struct detour *detour, uintptr_t origin, uint32_t number, uint64_t value)
{
    const uint32_t move_first = 0xd2800000, move_more = 0xf2800000;
    for (uint32_t part = 0; part < 4; part++)
        emit(detour, origin,
             (part ? move_more : move_first) | part << 21 |
                 (uint32_t)(uint16_t)(value >> 16 * part) << 5 | number);
}

/* By x17, which any call may change. */
static void emit_far_jump(struct detour *detour, uintptr_t origin, uintptr_t target)
{
    const uint32_t scratch = 17, jump_by_scratch = 0xd61f0220;
    emit_constant(detour, origin, scratch, target);
    emit(detour, origin, jump_by_scratch);
}

static bool is_in_reach(const struct detour *detour, uintptr_t target)
{
    const uintptr_t reach = 127 << 20;
    return target - here(detour) + reach < 2 * reach;
}

/* The copy of a branch leads over the jump back, to a jump to its own target. */
static void emit_branch(struct detour *detour, uint32_t word, uintptr_t target)
{
    bool tests_bit = (word & 0x7e000000) == 0x36000000;
    uint32_t distance_mask = ((1U << (tests_bit ? 14 : 19)) - 1) << 5;
    uintptr_t site = detour->site;
    emit(detour, site, (word & ~distance_mask) | 2 << 5);
    emit(detour, site + INSTRUCTION_BYTES, jump(here(detour), site + INSTRUCTION_BYTES));
    emit(detour, target, jump(here(detour), target));
}

static bool move_instruction(struct detour *detour, uint32_t word)
{
    uintptr_t site = detour->site, next = site + INSTRUCTION_BYTES;
    uintptr_t target = is_jump(word) ? far_target(word, site) : branch_target(word, site);
    bool reads_pc = (word & 0x3b000000) == 0x18000000 || (word & 0x9f000000) == 0x10000000;
    if (reads_pc || is_trap(word) || is_direct_call(word) || is_indirect_call(word) ||
        (target && !is_in_reach(detour, target)))
        return false;
    if (is_jump(word)) {
        emit(detour, site, jump(here(detour), target));
    } else if (target) {
        emit_branch(detour, word, target);
    } else {
        if (page_loaded(word, site))
            emit_constant(detour, site, bits_at(word, 0, 5), page_loaded(word, site));
        else
            emit(detour, site, word);
        emit(detour, next, jump(here(detour), next));
    }
    return true;
}

/* Whether a loop of the function's own goes back to the site, which would call the hook again. */
static bool is_loop_head(uintptr_t site, uintptr_t code_end)
{
    for (uintptr_t at = site; at + INSTRUCTION_BYTES <= code_end; at += INSTRUCTION_BYTES) {
        uint32_t word = instruction_at((const void *)at);
        if (branch_target(word, at) == site)
            return true;
        if (is_return(word) || is_jump(word) || is_indirect_jump(word))
            break;
    }
    return false;
}

/* An instruction that signs the return address is a landing pad too, but cannot stay: the hook
 * would return to a signed address. That matters only where landing pads are enforced. */
bool detour_build(struct detour *detour, uintptr_t entry, uintptr_t code_end, void *hook)
{
    if (entry % INSTRUCTION_BYTES || entry + 2 * (uintptr_t)INSTRUCTION_BYTES > code_end)
        return false;
    bool has_pad = (instruction_at((const void *)entry) & pad_mask) == any_pad;
    *detour = (struct detour){.site = entry + (has_pad ? INSTRUCTION_BYTES : 0)};
    uint32_t word = instruction_at((const void *)detour->site);
    uint32_t patch = jump(detour->site, here(detour));
    memcpy(detour->unpatched, &word, sizeof word);
    memcpy(detour->patched, &patch, sizeof patch);
    emit_far_jump(detour, entry, (uintptr_t)hook);
    detour->original = (void *)here(detour);
    emit(detour, entry, landing_pad);
    if (is_loop_head(detour->site, code_end) || !move_instruction(detour, word))
        return false;
    __builtin___clear_cache((char *)detour->code, (char *)here(detour));
    return true;
}

void patch_close(uintptr_t site)
{
    (void)site;
}

void patch_open(uintptr_t site, const uint8_t bytes[PATCH_BYTES])
{
    __atomic_store_n((uint32_t *)site, instruction_at(bytes), __ATOMIC_SEQ_CST);
    __builtin___clear_cache((char *)site, (char *)site + PATCH_BYTES);
}

uintptr_t wrapped_function(uintptr_t entry)
{
    for (int i = 0; i < MAX_WRAPPER_INSTRUCTIONS; i++, entry += INSTRUCTION_BYTES) {
        uint32_t word = instruction_at((const void *)entry);
        if (is_jump(word))
            return far_target(word, entry);
        if (branch_target(word, entry) || is_direct_call(word) || is_indirect_call(word) ||
            is_indirect_jump(word) || is_return(word))
            break;
    }
    return 0;
}
