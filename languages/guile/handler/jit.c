#include "languages/guile/handler/jit.h"

#include "arch/guile_jit.h"
#include "languages/guile/handler/code.h"
#include "languages/guile/handler/state.h"

enum {
    MAX_SEARCH_BYTES = 4096, /* for the next constant */
};

#define NEXT_CONSTANT (UINT64_C(1) << 63)
#define PREVIOUS_CONSTANT (UINT64_C(1) << 62)
#define IS_RETURN_ADDRESS UINT64_C(1)

/* The JIT's three trampolines, of which the first is the way in. */
static _Atomic uintptr_t trampolines_start, trampolines_end;

static void note_trampolines(uintptr_t start)
{
    trampolines_end = jit_trampolines_end(start);
    trampolines_start = start;
}

/* After a call through a variable that points into no module. */
bool guile_is_return_from_jit(uintptr_t address)
{
    static _Atomic uintptr_t latest; /* spares reading code that is cold */
    if (SCM_MAJOR_VERSION < 3 || !range_holds(guile.library_code, address) ||
        address - guile.library_code.start < JIT_ENTRY_CALL_BYTES)
        return false;
    if (address == latest)
        return true;
    const uintptr_t *variable = (const uintptr_t *)jit_entry_variable(address);
    if (!variable || !range_holds(guile.library_data, (uintptr_t)variable))
        return false;
    struct dl_find_object module;
    if (!trampolines_start && _dl_find_object((void *)*variable, &module) != 0 &&
        can_read(&(struct page_check){0}, (void *)*variable, JIT_TRAMPOLINE_BYTES))
        note_trampolines(*variable);
    if (!*variable || *variable != trampolines_start)
        return false;
    latest = address;
    return true;
}

/* Scheme calls use the VM's stack, so all machine code runs in the frame of the way in. */
bool guile_step(struct rtprof_step *step)
{
    const uintptr_t *words = (const uintptr_t *)step->sp;
    for (size_t i = 0; i < JIT_FRAME_WORDS && (uintptr_t)&words[i + 1] <= step->stack_end; i++) {
        if (guile_is_return_from_jit(words[i])) {
            step->pc = words[i];
            step->sp = (uintptr_t)&words[i + JIT_FRAME_END_WORDS];
            return true;
        }
    }
    return false;
}

/* The bytecode address that `code` stores. 0 for other code, and for a jump to another procedure's
 * start. */
static uint64_t constant_at(const uint8_t *code)
{
    struct jit_store store = jit_store_at(code);
    uint64_t constant = store.constant;
    if (!constant || constant % sizeof(uint32_t) != 0 || guile_frame_at(constant) <= RETURN_TO_C ||
        *(const uint32_t *)constant == (uint32_t)OP_INSTRUMENT_ENTRY)
        return 0;
    return constant | (store.is_return_address ? IS_RETURN_ADDRESS : 0);
}

static uint64_t constant_before(const uint8_t *pc, size_t limit)
{
    struct page_check check = {0};
    uint64_t constant = 0;
    for (const uint8_t *at = pc - 1;
         !constant && at >= pc - limit && can_read(&check, at, JIT_PATTERN_BYTES); at--)
        constant = constant_at(at);
    return constant;
}

/* The constant in the slow path that a conditional jump leads to. */
static uint64_t constant_behind_branch(const uint8_t *code)
{
    const uint8_t *target = jit_slow_path(code);
    return target && can_read(&(struct page_check){0}, target, JIT_PATTERN_BYTES)
               ? constant_at(target)
               : 0;
}

static uint64_t find_next(uint64_t key)
{
    struct page_check check = {0};
    const uint8_t *pc = (const uint8_t *)(key & ~NEXT_CONSTANT);
    uint64_t constant = constant_before(pc, JIT_PUSH_BYTES - 1);
    if (constant & IS_RETURN_ADDRESS)
        return constant;
    for (const uint8_t *at = pc; at < pc + MAX_SEARCH_BYTES &&
                                 can_read(&check, at, JIT_PATTERN_BYTES) && !jit_is_last_jump(at);
         at++) {
        constant = constant_at(at);
        constant = constant ? constant : constant_behind_branch(at);
        if (constant)
            return constant;
    }
    return constant_before(pc, MAX_SEARCH_BYTES);
}

static uint64_t find_previous(uint64_t key)
{
    return constant_before((const uint8_t *)(key & ~PREVIOUS_CONSTANT), JIT_ARGUMENT_BYTES);
}

void guile_locate_in_jit(uintptr_t pc, const ucontext_t *context, struct guile_position *position)
{
    if (range_holds((struct range){trampolines_start, trampolines_end}, pc) ||
        (!context && guile_remember(pc | PREVIOUS_CONSTANT, find_previous) == position->ip))
        return;
    uint64_t constant = guile_remember(pc | NEXT_CONSTANT, find_next);
    const void *left = context ? jit_returning_frame((const uint8_t *)pc, context) : NULL;
    if (left)
        position->fp = left;
    if (constant & IS_RETURN_ADDRESS) {
        position->next_return = constant - IS_RETURN_ADDRESS;
        position->ip = position->next_return - 1;
    } else if (constant) {
        position->ip = constant;
    }
}
