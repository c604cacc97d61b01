/* A rule is derived by one unw_step on tagged, fake registers: the tags in the result show how the
 * caller's registers depend on this frame's. */
#include "runtime/handler/unwind/decoder.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/eh_frame_header.h"
#include "runtime/handler/modules.h"

/* No real address has these top bits. */
#define FAKE_SP UINT64_C(0x7a10000000000000)
#define FAKE_BP UINT64_C(0x7a20000000000000)
#define FAKE_OTHER UINT64_C(0x7a30000000000000)
#define FAKE_LINK UINT64_C(0x7a40000000000000)
#define IS_FAKE(value) ((value) >> 56 == 0x7a)

struct libunwind libunwind;

struct job {
    void (*run)(void *job);
    struct registers registers;
    uintptr_t wanted_sp;                /* of the frame to step over */
    uintptr_t tables_start, tables_end; /* of the latest module, which was found mapped */
    uintptr_t readable_pages[4];
    unsigned pages_checked;
    bool succeeded;
    struct rule rule;
    struct stack *stack;
    uint32_t max_depth;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info,
                          int need_unwind_info, void *argument)
{
    struct job *job = argument;
    struct code_module module;
    if (!module_map_find(address, &module) || !module.eh_frame_header)
        return -UNW_EINVAL;
    const struct eh_frame_header *header = module.eh_frame_header;
    if (!memory_is_readable((uintptr_t)header) || !eh_frame_header_is_usual(header))
        return -UNW_EINVAL;
    job->tables_start = (uintptr_t)header;
    job->tables_end = module.tables_end;
    unw_dyn_info_t table = {.start_ip = module.start,
                            .end_ip = module.end,
                            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                            .u.rti = {.segbase = (uintptr_t)header,
                                      .table_len = header->count,
                                      .table_data = (uintptr_t)(header + 1)}};
    /* Never UNW_ENOINFO, on which libunwind guesses. */
    int status = libunwind.search_table(space, address, &table, info, need_unwind_info, job);
    return status < 0 ? -UNW_EINVAL : 0;
}

static bool page_is_readable(struct job *job, uintptr_t address)
{
    uintptr_t page = address / PAGE_BYTES + 1;
    for (size_t i = 0; i < COUNT_OF(job->readable_pages); i++)
        if (job->readable_pages[i] == page)
            return true;
    if (!memory_is_readable(address))
        return false;
    job->readable_pages[job->pages_checked++ % COUNT_OF(job->readable_pages)] = page;
    return true;
}

static bool word_is_readable(struct job *job, uintptr_t address)
{
    return (address >= job->tables_start && address < excess(job->tables_end, 7)) ||
           (page_is_readable(job, address) && page_is_readable(job, address + 7));
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                      void *job)
{
    (void)space;
    if (IS_FAKE(address))
        *value = FAKE_OTHER;
    else if (!write && word_is_readable(job, address))
        memcpy(value, (const void *)address, sizeof *value);
    else
        return -UNW_EINVAL;
    return 0;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                      void *argument)
{
    const struct registers *registers = &((struct job *)argument)->registers;
    (void)space;
    if (write || number < 0 || number >= DWARF_REGISTER_COUNT)
        return -UNW_EBADREG;
    if (number == DWARF_PC)
        *value = registers_address(registers);
    else if (number == DWARF_SP)
        *value = registers->sp;
    else if (number == DWARF_BP)
        *value = registers->bp;
    else if (registers->context)
        *value = (unw_word_t)*context_register(registers->context, number);
    else
        *value = number == DWARF_RETURN ? FAKE_LINK : FAKE_OTHER;
    return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *job)
{
    (void)space, (void)info, (void)job;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind's signature
static int no_dynamic_info(unw_addr_space_t space, unw_word_t *address, void *job)
{
    (void)space, (void)address, (void)job;
    return -UNW_ENOINFO;
}

unw_accessors_t decoder_accessors = {.find_proc_info = find_proc_info,
                                     .put_unwind_info = put_unwind_info,
                                     .get_dyn_info_list_addr = no_dynamic_info,
                                     .access_mem = access_mem,
                                     .access_reg = access_reg};

static unw_word_t register_of(unw_cursor_t *cursor, int number)
{
    unw_word_t value = FAKE_OTHER;
    libunwind.get_reg(cursor, number, &value);
    return value;
}

/* How far below `sp` the register was saved; 0 if it is as it was, and 1 if neither. */
static uint64_t distance_to_slot(unw_cursor_t *cursor, int number, uint64_t sp, uint64_t unchanged)
{
    unw_save_loc_t place;
    if (libunwind.get_save_loc(cursor, number, &place) == 0 && place.type == UNW_SLT_MEMORY &&
        place.u.addr < sp)
        return sp - place.u.addr;
    return register_of(cursor, number) != unchanged;
}

static struct rule rule_from_step(unw_cursor_t *cursor)
{
    uint64_t sp = register_of(cursor, DWARF_SP);
    bool is_from_sp = sp - FAKE_SP < INT32_MAX;
    return rule_make(is_from_sp ? RULE_FROM_SP : RULE_FROM_BP,
                     sp - (is_from_sp ? FAKE_SP : FAKE_BP),
                     distance_to_slot(cursor, DWARF_RETURN, sp, FAKE_LINK),
                     distance_to_slot(cursor, DWARF_BP, sp, FAKE_BP));
}

static void derive_rule(void *argument)
{
    struct job *job = argument;
    unw_cursor_t cursor;
    struct code_module module;
    if (!module_map_find(job->registers.pc, &module) ||
        libunwind.init_remote(&cursor, libunwind.space, job) != 0)
        return;
    int status = libunwind.step(&cursor);
    /* For AArch64, libunwind reports a failure as the root. */
    if (status < 0 || (status == 0 && HAS_LINK_REGISTER))
        job->rule.kind = RULE_NO_TABLE;
    else if (status == 0)
        job->rule.kind = RULE_ROOT;
    else if (!HAS_LINK_REGISTER && libunwind.is_signal_frame(&cursor) > 0)
        job->rule.kind = RULE_SIGNAL;
    else
        job->rule = rule_from_step(&cursor);
}

static void step_over_frame(void *argument)
{
    struct job *job = argument;
    unw_cursor_t cursor;
    if (libunwind.init_remote(&cursor, libunwind.space, job) != 0)
        return;
    for (int steps = 0; register_of(&cursor, DWARF_SP) != job->wanted_sp; steps++)
        if (steps == DECODER_LONGEST_RUN_UP || libunwind.step(&cursor) <= 0)
            return;
    int status = libunwind.step(&cursor);
    if (status < 0 || (status == 0 && HAS_LINK_REGISTER))
        return;
    struct registers caller = {.pc = status ? register_of(&cursor, DWARF_PC) : 0,
                               .sp = register_of(&cursor, DWARF_SP),
                               .bp = register_of(&cursor, DWARF_BP)};
    job->registers = caller;
    job->succeeded = !IS_FAKE(caller.pc) && !IS_FAKE(caller.sp);
    job->registers.pc = code_address(caller.pc);
}

static void walk(void *argument)
{
    struct job *job = argument;
    struct stack *stack = job->stack;
    unw_cursor_t cursor;
    int status = libunwind.init_remote(&cursor, libunwind.space, job) == 0 ? 1 : -1;
    for (bool is_exact = true; status > 0 && stack->depth < job->max_depth;) {
        uintptr_t pc = register_of(&cursor, DWARF_PC);
        if (pc == libunwind.fiber_return) {
            status = 0;
            break;
        }
        stack->frames[stack->depth] = FRAME_VALUE(pc - !is_exact);
        stack->positions[stack->depth++] = register_of(&cursor, DWARF_SP);
        /* For AArch64 it tells before the step, and for x86-64 after. */
        is_exact = HAS_LINK_REGISTER && libunwind.is_signal_frame(&cursor) > 0;
        status = libunwind.step(&cursor);
        is_exact |= !HAS_LINK_REGISTER && status > 0 && libunwind.is_signal_frame(&cursor) > 0;
        stack->depth -= is_exact;
    }
    stack->flags = status < 0 ? SAMPLE_FAILED : status > 0 ? SAMPLE_CAPPED : 0;
    job->succeeded = true;
}

/* libunwind needs more stack than a fiber or a host's signal stack may have left. Signals stay
 * blocked meanwhile: the collector must not suspend the thread on our stack, or holding libunwind's
 * locks. */
static void run(struct job *job)
{
    const uint64_t all = ~UINT64_C(0);
    uint64_t previous;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    libunwind.calls_in_flight++;
    if (!libunwind.is_forking && libunwind.space && thread_self)
        call_on_stack(job, job->run,
                      thread_memory(thread_self)->decoder_stack + DECODER_STACK_BYTES);
    libunwind.calls_in_flight--;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof all);
}

bool decoder_is_running(void)
{
    return thread_self && (uintptr_t)__builtin_frame_address(0) -
                                  (uintptr_t)thread_memory(thread_self)->decoder_stack <
                              DECODER_STACK_BYTES;
}

struct rule decoder_derive_rule(uintptr_t address)
{
    struct job job = {.run = derive_rule, .registers = {address, FAKE_SP, FAKE_BP, true, NULL}};
    run(&job);
    return job.rule;
}

bool decoder_step(const struct registers *start, struct registers *registers)
{
    struct job job = {.run = step_over_frame, .registers = *start, .wanted_sp = registers->sp};
    run(&job);
    if (job.succeeded)
        *registers = job.registers;
    return job.succeeded;
}

void decoder_walk(const struct registers *start, uint32_t max_depth, struct stack *stack)
{
    struct job job = {.run = walk, .registers = *start, .stack = stack, .max_depth = max_depth};
    stack->depth = 0;
    run(&job);
    if (!job.succeeded)
        stack->flags = SAMPLE_FAILED;
}
