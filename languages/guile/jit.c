/* Machine code from Guile's JIT, which has no unwind tables and no map back to bytecode. It keeps
 * the VM's `ip` current only around calls into C. But it holds bytecode addresses as constants:
 * before each such call, in each slow path, and as the return address of each Scheme call. The next
 * one in the code gives the procedure, and nearly the line. Signal-safe. */
#include "languages/guile/guile.h"

enum {
    MAX_FRAME_WORDS = 10,     /* three saved registers, and a primitive's arguments */
    MAX_SEARCH_BYTES = 4096,  /* for the next constant */
    MAX_ARGUMENT_BYTES = 128, /* from storing `ip` to the end of the call into C */
    MAX_PUSH_BYTES = 41,      /* from loading a return address to the end of the Scheme call */
    MAX_BRANCH_BYTES = 1 << 20,
    TRAMPOLINE_BYTES = 512,
    LONGEST_STORE = 14,
};

#define NEXT_CONSTANT (UINT64_C(1) << 63)
#define PREVIOUS_CONSTANT (UINT64_C(1) << 62)
#define IS_RETURN_ADDRESS UINT64_C(1)

/* The JIT's three trampolines, of which the first is the way in. */
static _Atomic uintptr_t trampolines_start, trampolines_end;

static void note_trampolines(uintptr_t start)
{
    static const uint8_t last_store[] = {0x4c, 0x89, 0x6b, 0x08}; /* then a jump */
    const uint8_t *last = memmem((void *)start, TRAMPOLINE_BYTES, last_store, sizeof last_store);
    trampolines_end = last ? (uintptr_t)last + sizeof last_store + 5 : start;
    trampolines_start = start;
}

/* After `call *variable(%rip)`, where the variable points into no module. */
bool guile_is_return_from_jit(uintptr_t address)
{
    const uint8_t *code = (const uint8_t *)address;
    int32_t offset;
    if (!range_holds(guile.library_code, address) || address - guile.library_code.start < 6 ||
        code[-6] != 0xff || code[-5] != 0x15)
        return false;
    memcpy(&offset, code - sizeof offset, sizeof offset);
    const uintptr_t *variable = (const uintptr_t *)(code + offset);
    if (!range_holds(guile.library_data, (uintptr_t)variable))
        return false;
    struct dl_find_object module;
    if (!trampolines_start && _dl_find_object((void *)*variable, &module) != 0 &&
        can_read(&(struct page_check){0}, (void *)*variable, TRAMPOLINE_BYTES))
        note_trampolines(*variable);
    return *variable && *variable == trampolines_start;
}

/* Scheme calls use the VM's stack, so all machine code runs in the frame of the way in. */
bool guile_step(struct rtprof_step *step)
{
    const uintptr_t *words = (const uintptr_t *)step->sp;
    for (size_t i = 0; i < MAX_FRAME_WORDS && (uintptr_t)&words[i + 1] <= step->stack_end; i++) {
        if (guile_is_return_from_jit(words[i])) {
            step->pc = words[i];
            step->sp = (uintptr_t)&words[i + 1];
            return true;
        }
    }
    return false;
}

/* Decodes `mov $constant, %reg; mov %reg, 8(%base)`, where the base is the thread (rbx) or a new
 * frame (rcx). 0 for other code, and for a jump to another procedure's start. */
static uint64_t constant_at(const uint8_t *code)
{
    size_t size = (code[0] & 0xfe) == 0x48 ? 8 : 4;
    const uint8_t *opcode = code + (size == 8 || code[0] == 0x41);
    const uint8_t *store = opcode + 1 + size;
    unsigned destination = store[2] & 0xc7;
    if ((*opcode & 0xf8) != 0xb8 || (store[0] & 0xfb) != 0x48 || store[1] != 0x89 ||
        store[3] != 8 || (destination != 0x43 && destination != 0x41) ||
        (store[2] >> 3 & 7) != (*opcode & 7))
        return 0;
    uint64_t constant = 0;
    memcpy(&constant, opcode + 1, size);
    if (constant % sizeof(uint32_t) != 0 || guile_frame_at(constant) <= RETURN_TO_C ||
        *(const uint32_t *)constant == OP_INSTRUMENT_ENTRY)
        return 0;
    return constant | (destination == 0x41 ? IS_RETURN_ADDRESS : 0);
}

static uint64_t constant_before(const uint8_t *pc, size_t limit)
{
    struct page_check check = {0};
    uint64_t constant = 0;
    for (const uint8_t *at = pc - 1;
         !constant && at >= pc - limit && can_read(&check, at, LONGEST_STORE); at--)
        constant = constant_at(at);
    return constant;
}

/* The constant in the slow path that a conditional jump leads to. */
static uint64_t constant_behind_branch(const uint8_t *code)
{
    uint32_t distance;
    memcpy(&distance, code + 2, sizeof distance);
    if (code[0] != 0x0f || (code[1] & 0xf0) != 0x80 || distance > MAX_BRANCH_BYTES)
        return 0;
    const uint8_t *target = code + 6 + distance;
    return can_read(&(struct page_check){0}, target, LONGEST_STORE) ? constant_at(target) : 0;
}

/* A procedure's last slow path jumps back, and is followed by a breakpoint and padding. */
static bool is_last_jump(const uint8_t *code)
{
    return code[0] == 0xe9 && code[4] == 0xff && code[5] == 0xcc &&
           ((uintptr_t)(code + 6) % 16 == 0 || code[6] == 0);
}

static uint64_t find_next(uint64_t key)
{
    struct page_check check = {0};
    const uint8_t *pc = (const uint8_t *)(key & ~NEXT_CONSTANT);
    uint64_t constant = constant_before(pc, MAX_PUSH_BYTES - 1);
    if (constant & IS_RETURN_ADDRESS)
        return constant;
    for (const uint8_t *at = pc;
         at < pc + MAX_SEARCH_BYTES && can_read(&check, at, LONGEST_STORE) && !is_last_jump(at);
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
    return constant_before((const uint8_t *)(key & ~PREVIOUS_CONSTANT), MAX_ARGUMENT_BYTES);
}

/* In a return's last three instructions the VM has left the frame, and r12 still points to it. */
static bool is_returning(const uint8_t *pc)
{
    static const uint8_t ending[] = {0x4d, 0x8b, 0x1c, 0x24, 0x49, 0x53, 0xc3};
    size_t done = *pc == 0x49 ? 4 : *pc == 0xc3 ? 6 : 0;
    size_t in_page = (uintptr_t)pc % HOST_PAGE_BYTES;
    return in_page >= done && in_page - done + sizeof ending <= HOST_PAGE_BYTES &&
           memcmp(pc - done, ending, sizeof ending) == 0;
}

void guile_locate_in_jit(uintptr_t pc, const ucontext_t *context, struct guile_position *position)
{
    if (range_holds((struct range){trampolines_start, trampolines_end}, pc) ||
        (!context && guile_remember(pc | PREVIOUS_CONSTANT, find_previous) == position->ip))
        return;
    uint64_t constant = guile_remember(pc | NEXT_CONSTANT, find_next);
    if (context && is_returning((const uint8_t *)pc))
        position->fp = (const void *)context->uc_mcontext.gregs[REG_R12];
    if (constant & IS_RETURN_ADDRESS) {
        position->next_return = constant - IS_RETURN_ADDRESS;
        position->ip = position->next_return - 1;
    } else if (constant) {
        position->ip = constant;
    }
}
