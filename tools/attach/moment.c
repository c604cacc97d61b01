#include "tools/attach/moment.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "arch/arch.h"

enum {
    MAX_FRAMES = 512
};

struct stack {
    enum zone_kind zones[MAX_FRAMES]; /* leaf first */
    size_t depth;
    bool has_handler;
    const struct layout *layout;
};

/* libdw passes nothing from the caller of an unwind to the callbacks. */
static const struct tracee *unwound;

static pid_t list_no_threads(Dwfl *session, void *target, void **thread)
{
    (void)session, (void)target, (void)thread;
    return 0;
}

static bool get_thread(Dwfl *session, pid_t tid, void *target, void **thread)
{
    (void)session, (void)tid, (void)target, (void)thread;
    return true;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *target)
{
    (void)session;
    bool ok = target_read(target, address, word, sizeof *word);
    *word = code_address(*word); /* libdw would take a signature for part of the address */
    return ok;
}

static bool set_registers(Dwfl_Thread *thread, void *unused)
{
    (void)unused;
    uint64_t values[TRACED_DWARF_REGISTERS];
    traced_dwarf_registers(&unwound->registers, values);
    dwfl_thread_state_register_pc(thread, traced_pc(&unwound->registers));
    return dwfl_thread_state_registers(thread, 0, TRACED_DWARF_REGISTERS, values);
}

bool moment_prepare(const struct layout *layout, const struct target *target)
{
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = list_no_threads,
                                                    .get_thread = get_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    return dwfl_attach_state(layout->session, NULL, target->pid, &callbacks, (void *)target);
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
    struct stack *stack = argument;
    Dwarf_Addr pc;
    bool is_exact;
    if (!dwfl_frame_pc(frame, &pc, &is_exact))
        return DWARF_CB_ABORT;
    stack->has_handler |= is_exact && stack->depth;
    stack->zones[stack->depth++] = layout_zone_at(stack->layout, pc - !is_exact);
    return stack->depth < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static bool is_collectors(enum zone_kind zone)
{
    return zone == ZONE_COLLECTOR || zone == ZONE_GATEWAY;
}

/* The collector's frames are harmless where they only lead on to the program's, as at the base of
 * a thread. */
static bool is_inside_collector(const struct stack *stack)
{
    bool runs_program = false;
    for (size_t i = 0; i < stack->depth; i++) {
        bool has_gateway = false;
        runs_program |= stack->zones[i] == ZONE_PROGRAM || stack->zones[i] == ZONE_ALLOCATOR;
        if (!is_collectors(stack->zones[i]))
            continue;
        for (; i < stack->depth && is_collectors(stack->zones[i]); i++)
            has_gateway |= stack->zones[i] == ZONE_GATEWAY;
        if (!has_gateway || !runs_program)
            return true;
    }
    return false;
}

/* libc waits for its own locks in this way, and may hold others meanwhile. */
static bool waits_for_lock(const traced_registers *registers)
{
    const int contended = 2;
    return traced_call(registers) == SYS_futex &&
           (int)traced_call_argument(registers, 1) == FUTEX_WAIT_PRIVATE &&
           (int)traced_call_argument(registers, 2) == contended;
}

/* libc's functions have no names inside, so its code is safe in two cases only: asleep, which
 * malloc never is, and in a function that the program called just to make a system call. */
static bool is_inside_libc(const struct stack *stack, const struct tracee *tracee)
{
    long call = traced_call(&tracee->registers);
    if (tracee_is_waiting(tracee))
        return waits_for_lock(&tracee->registers);
    size_t leaf = stack->zones[0] == ZONE_VDSO;
    bool is_wrapper = leaf || (call >= 0 && call != SYS_clone && call != SYS_clone3);
    if (leaf < stack->depth && stack->zones[leaf] == ZONE_LIBC && is_wrapper)
        leaf++;
    return leaf >= stack->depth || stack->zones[leaf] != ZONE_PROGRAM;
}

enum moment moment_of(const struct layout *layout, const struct tracee *tracee)
{
    struct stack stack = {.layout = layout};
    unwound = tracee;
    /* It ends early in generated code, which none of those call. */
    dwfl_getthread_frames(layout->session, tracee->tid, add_frame, &stack);
    if (stack.has_handler)
        return MOMENT_IN_HANDLER;
    if (is_inside_collector(&stack))
        return MOMENT_IN_COLLECTOR;
    for (size_t i = 0; i < stack.depth; i++)
        if (stack.zones[i] == ZONE_LOADER)
            return MOMENT_IN_LOADER;
    return is_inside_libc(&stack, tracee) ? MOMENT_IN_LIBC : MOMENT_SAFE;
}

const char *moment_words(enum moment moment)
{
    static const char *const words[] = {[MOMENT_SAFE] = "out of reach or short of stack",
                                        [MOMENT_IN_LIBC] = "inside malloc or the C library",
                                        [MOMENT_IN_LOADER] = "inside the loader",
                                        [MOMENT_IN_COLLECTOR] = "inside the collector",
                                        [MOMENT_IN_HANDLER] = "inside a signal handler",
                                        [MOMENT_IN_WRITE] = "in the middle of a write"};
    return words[moment];
}
