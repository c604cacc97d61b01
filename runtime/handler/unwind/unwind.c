#include "runtime/handler/unwind/unwind.h"

#include <dlfcn.h>

#include "runtime/handler/modules.h"
#include "runtime/handler/probe.h"
#include "runtime/handler/unwind/detours.h"
#include "runtime/handler/unwind/return_address.h"

enum {
    MAX_SCANNED_WORDS = 512,
    MAX_GUESSES_RETRIED = 8,
};

struct walk {
    const struct registers *start;
    struct registers at;
    struct stack_window window;
    struct stack_bounds *bounds;
    /* The latest guess, which is taken back if it leads nowhere. */
    struct registers guessed_at;
    uintptr_t guess_resume;
    uint32_t guessed_depth;
    int retries;
};

static struct good_guess *good_guess_for(struct stack_bounds *bounds, uintptr_t sp)
{
    return &bounds->guesses[mix_bits(sp) % COUNT_OF(bounds->guesses)];
}

static void remember_guess(struct walk *walk)
{
    if (!walk->guess_resume)
        return;
    struct good_guess guess = {walk->guessed_at.sp, walk->guess_resume - sizeof(uintptr_t), 0};
    if (stack_read(&walk->window, guess.slot, &guess.return_address))
        *good_guess_for(walk->bounds, guess.sp) = guess;
}

/* The nearest return address whose call surely led to this frame, or else the nearest whose call
 * may have; 0 for none. A fiber's top is unknown, so there only the word at sp is tried. */
static uintptr_t find_return_slot(struct walk *walk, uintptr_t from)
{
    uintptr_t word, pc = walk->at.pc;
    struct good_guess known = *good_guess_for(walk->bounds, walk->at.sp);
    if (from == known.sp && from == walk->at.sp && known.slot >= from &&
        stack_read(&walk->window, known.slot, &word) && word == known.return_address &&
        unwind_reach(code_address(word), pc) != REACH_NEVER)
        return known.slot;
    struct dl_find_object object;
    enum reach best = _dl_find_object((void *)pc, &object) == 0 ? REACH_SURELY : REACH_MAYBE;
    uintptr_t end = walk->at.sp + (walk->window.is_own_stack ? MAX_SCANNED_WORDS : 1) * sizeof word;
    uintptr_t nearest = 0;
    for (; from < end && stack_read(&walk->window, from, &word); from += sizeof word) {
        enum reach reach = unwind_reach(code_address(word), pc);
        if (reach >= best)
            return from;
        if (reach == REACH_MAYBE && !nearest)
            nearest = from;
    }
    return nearest;
}

/* The nearest return address that lies beside a pointer further up the stack. With a link register
 * a function need not save its own, so this may be its caller's, and one frame is then missed. */
static uintptr_t find_record_slot(struct walk *walk, uintptr_t from)
{
    uintptr_t bp, word, end = walk->at.sp + MAX_SCANNED_WORDS * sizeof word;
    for (uintptr_t at = round_up(from, sizeof word);
         walk->window.is_own_stack && at < end && stack_read(&walk->window, at, &bp) &&
         stack_read(&walk->window, at + sizeof word, &word);
         at += sizeof word)
        if (bp > at && bp < walk->window.high && unwind_is_return_address(code_address(word)))
            return at + sizeof word;
    return 0;
}

static bool guess_caller(struct walk *walk, uintptr_t from, struct stack *stack)
{
    uintptr_t record[2] = {walk->at.bp};
    uintptr_t slot =
        HAS_LINK_REGISTER ? find_record_slot(walk, from) : find_return_slot(walk, from);
    if (!slot || !stack_read(&walk->window, slot, &record[1]) ||
        (HAS_LINK_REGISTER && !stack_read(&walk->window, slot - sizeof slot, &record[0])))
        return false;
    walk->guessed_at = walk->at;
    walk->guess_resume = slot + sizeof slot;
    walk->guessed_depth = stack->depth;
    walk->at = unwind_caller_at(slot, record);
    stack->flags |= SAMPLE_RECOVERED;
    return true;
}

static bool guess_again(struct walk *walk, struct stack *stack)
{
    if (!walk->guess_resume || walk->retries++ >= MAX_GUESSES_RETRIED)
        return false;
    walk->at = walk->guessed_at;
    stack->depth = walk->guessed_depth;
    return guess_caller(walk, walk->guess_resume, stack);
}

static inline bool step_by_rule(struct walk *walk, struct rule rule)
{
    struct registers *at = &walk->at;
    uintptr_t sp = (rule.kind == RULE_FROM_SP ? at->sp : at->bp) + words_to_bytes(rule.sp_words);
    uintptr_t pc = link_register(at), bp = at->bp;
    bool has_pc = rule.pc_slot ? sp > at->sp && stack_read(&walk->window,
                                                           sp - words_to_bytes(rule.pc_slot), &pc)
                               : sp >= at->sp && at->context;
    if (!has_pc ||
        (rule.bp_slot && !stack_read(&walk->window, sp - words_to_bytes(rule.bp_slot), &bp)))
        return false;
    *at = (struct registers){.pc = code_address(pc), .sp = sp, .bp = bp};
    return true;
}

/* For when the link register holds the return address, and is not known, as in a blocked thread. */
static bool lacks_link(const struct walk *walk, struct rule rule)
{
    return HAS_LINK_REGISTER && rule_is_ordinary(rule) && !rule.pc_slot && !walk->at.context;
}

/* A path may run on past a call that never returns, so the caller is checked. */
static bool step_by_code(struct walk *walk, struct stack *stack)
{
    struct registers callee = walk->at;
    struct rule rule = unwind_likely_rule(callee.pc);
    if (rule_is_ordinary(rule) && step_by_rule(walk, rule) &&
        unwind_reach(walk->at.pc, callee.pc) != REACH_NEVER) {
        stack->flags |= SAMPLE_RECOVERED;
        return true;
    }
    walk->at = callee;
    return false;
}

static bool step_over_signal(struct walk *walk)
{
    const ucontext_t *context = (const ucontext_t *)(walk->at.sp + SIGNAL_CONTEXT_OFFSET);
    uintptr_t last;
    if (!stack_read(&walk->window, (uintptr_t)context_register(context, DWARF_PC), &last))
        return false;
    walk->at = registers_of_context((const ucontext_t *)((uintptr_t)context + walk->window.shift));
    walk->window = stack_window_at(walk->bounds, walk->at.sp);
    walk->guess_resume = 0;
    return true;
}

/* A frame may be found by a register that we do not follow, as the loader's lazy binding is by rbx.
 * Near the leaf it is cheap enough to follow them all. */
static bool step_by_decoder(struct walk *walk, uint32_t depth)
{
    struct registers caller = walk->at;
    bool may_run_up = walk->start->context && !walk->at.context && depth < DECODER_LONGEST_RUN_UP;
    if (!decoder_step(&walk->at, &caller) && !(may_run_up && decoder_step(walk->start, &caller)))
        return false;
    if (caller.sp < walk->at.sp)
        return false;
    walk->at = caller;
    return true;
}

static bool step_by_probes(struct walk *walk)
{
    for (const struct probe *const *probe = probes; *probe; probe++)
        if ((*probe)->step && (*probe)->step(&walk->at, &walk->window))
            return true;
    return false;
}

static bool step_otherwise(struct walk *walk, struct rule rule, struct stack *stack)
{
    if (rule.kind == RULE_SIGNAL)
        return step_over_signal(walk);
    if (rule.kind == RULE_UNKNOWN && step_by_probes(walk))
        return true;
    if (rule.kind == RULE_COMPLEX && step_by_decoder(walk, stack->depth))
        return true;
    if (rule.kind == RULE_NO_TABLE && step_by_code(walk, stack))
        return true;
    /* After a guess, an address in no module means that the guess was wrong. */
    if (rule.kind == RULE_UNKNOWN && walk->guess_resume && guess_again(walk, stack))
        return true;
    return guess_caller(walk, walk->at.sp, stack);
}

static bool is_past_cut(const struct unwind_request *request, uintptr_t sp)
{
    return request->cut && sp >= request->cut && sp < request->bounds->top;
}

/* The cut may be on a fiber, and the thread on another stack by now. */
static bool reached_cut(const struct unwind_request *request, const struct walk *walk)
{
    /* With a link register, a function that has no frame shares its caller's sp. */
    uintptr_t sp = walk->at.sp - (HAS_LINK_REGISTER && walk->at.context);
    return sp == request->cut || (walk->window.is_own_stack && request->cut >= walk->window.low &&
                                  is_past_cut(request, sp));
}

/* One comparison for a rule's kind and its `is_hidden`. */
static inline bool is_shown_and(uint64_t bits, enum rule_kind kind)
{
    return bits >> 56 == kind;
}

/* Nearly every frame is an ordinary one on the thread's own stack, with its rule cached. This takes
 * as many of those as it can, and leaves all else to the general loop. */
static __attribute__((noinline)) void
take_ordinary_frames(struct walk *walk, const struct unwind_request *request, struct stack *stack)
{
    const uintptr_t high = walk->window.high, shift = walk->window.shift;
    const uintptr_t stop = request->cut > walk->window.low ? min_u64(request->cut, high) : high;
    const uint64_t epoch = rule_cache.epoch;
    uint64_t *const frames = stack->frames;
    uintptr_t *const positions = stack->positions;
    uintptr_t address = walk->at.pc - 1, sp = walk->at.sp, bp = walk->at.bp;
    uintptr_t ruled_address = ~address;
    uint64_t bits = 0;
    size_t depth = stack->depth;
    for (const size_t max_depth = request->max_depth; depth < max_depth && sp < stop; depth++) {
        if (address != ruled_address)
            bits = cached_bits(address, epoch);
        ruled_address = address;
        uintptr_t caller_sp = sp + words_to_bytes(rule_of(bits).sp_words);
        if (__builtin_expect(!is_shown_and(bits, RULE_FROM_SP), 0)) {
            if (!is_shown_and(bits, RULE_FROM_BP))
                break;
            caller_sp = bp + words_to_bytes(rule_of(bits).sp_words);
        }
        uintptr_t bp_slot = caller_sp - words_to_bytes(rule_of(bits).bp_slot);
        uintptr_t pc_slot = caller_sp - words_to_bytes(rule_of(bits).pc_slot);
        if (pc_slot == caller_sp || pc_slot < sp || caller_sp <= sp || caller_sp > high ||
            caller_sp % sizeof sp != 0 || bp_slot < sp || address + 1 == libunwind.fiber_return)
            break;
        frames[depth] = address;
        positions[depth] = sp;
        if (bp_slot != caller_sp)
            bp = *(const uintptr_t *)(bp_slot + shift);
        address = code_address(*(const uintptr_t *)(pc_slot + shift)) - 1;
        sp = caller_sp;
    }
    walk->at = (struct registers){.pc = address + 1, .sp = sp, .bp = bp};
    stack->depth = (uint32_t)depth;
}

static bool may_go_fast(const struct walk *walk)
{
    return !walk->at.pc_is_exact && walk->window.is_own_stack && walk->at.sp >= walk->window.low;
}

/* A hook that passes a call on is not at work: what it calls is the program's. */
static void pass_own_frame(const struct unwind_request *request, uintptr_t sp, struct stack *stack)
{
    if (stack->depth && sp > request->own_work_top)
        return;
    stack->depth = 0;
    stack->flags |= SAMPLE_IN_PROFILER;
}

static void walk_to_root(struct walk *walk, const struct unwind_request *request,
                         struct stack *stack)
{
    stack->depth = stack->flags = 0;
    for (uint32_t steps = 0; steps < request->max_depth + MAX_HIDDEN_FRAMES; steps++) {
        if (may_go_fast(walk))
            take_ordinary_frames(walk, request, stack);
        /* Fiber libraries end their stacks with a null return address. */
        if (!walk->at.pc && !walk->at.pc_is_exact) {
            if (!walk->guess_resume)
                return;
            if (guess_again(walk, stack))
                continue;
            stack->flags = SAMPLE_FAILED;
            return;
        }
        if (reached_cut(request, walk) || walk->at.pc == libunwind.fiber_return) {
            remember_guess(walk);
            return;
        }
        if (walk->at.pc_is_exact)
            walk->at.pc = detours_origin(walk->at.pc);
        uintptr_t address = FRAME_VALUE(registers_address(&walk->at));
        struct rule rule = unwind_rule_for(address);
        if (rule.is_hidden) {
            pass_own_frame(request, walk->at.sp, stack);
        } else if (rule.kind != RULE_SIGNAL) {
            if (stack->depth == request->max_depth)
                break;
            stack->frames[stack->depth] = address;
            stack->positions[stack->depth++] = walk->at.sp;
        }
        if (rule.kind == RULE_ROOT) {
            remember_guess(walk);
            return;
        }
        bool stepped = rule_is_ordinary(rule) && !lacks_link(walk, rule)
                           ? step_by_rule(walk, rule)
                           : step_otherwise(walk, rule, stack);
        if (!stepped && !guess_again(walk, stack)) {
            stack->flags = SAMPLE_FAILED;
            return;
        }
    }
    stack->flags |= SAMPLE_CAPPED;
}

void unwind_cached(const struct unwind_request *request, struct stack *stack)
{
    /* Field by field, because clearing it all costs as much as several frames. */
    struct walk walk;
    walk.start = &request->start;
    walk.at = request->start;
    walk.window = stack_window_at(request->bounds, request->start.sp);
    walk.bounds = request->bounds;
    walk.guess_resume = 0;
    walk.retries = 0;
    walk_to_root(&walk, request, stack);
}

void unwind_with_libunwind(const struct unwind_request *request, struct stack *stack)
{
    decoder_walk(&request->start, request->max_depth + MAX_HIDDEN_FRAMES, stack);
    uint32_t walked = stack->depth;
    stack->depth = 0;
    for (uint32_t i = 0; i < walked; i++) {
        if (is_past_cut(request, stack->positions[i])) {
            stack->flags &= SAMPLE_IN_PROFILER;
            return;
        }
        if (module_map_is_hidden(stack->frames[i])) {
            pass_own_frame(request, stack->positions[i], stack);
        } else if (stack->depth == request->max_depth) {
            stack->flags = SAMPLE_CAPPED;
            return;
        } else {
            stack->frames[stack->depth] = stack->frames[i];
            stack->positions[stack->depth++] = stack->positions[i];
        }
    }
}
