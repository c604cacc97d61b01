#include "languages/guile/handler/stack.h"

#include "arch/code.h"
#include "languages/guile/handler/code.h"
#include "languages/guile/handler/frames.h"
#include "languages/guile/handler/jit.h"
#include "languages/guile/handler/naming.h"
#include "languages/guile/handler/state.h"
#include "languages/guile/handler/wiped.h"

enum {
    MAX_TLS_WORDS = 16,
};

/* libguile's thread-local block, by glibc's vector of them: __tls_get_addr may allocate. */
static const uintptr_t *tls_block(struct page_check *check, pthread_t thread)
{
    struct slot {
        uintptr_t value, allocation;
    };
    const void *const *pointer = tls_vector_slot(thread);
    if (!can_read(check, pointer, sizeof *pointer))
        return NULL;
    const struct slot *vector = *pointer;
    if (!can_read(check, vector - 1, sizeof *vector) || vector[-1].value < guile.tls_module ||
        !can_read(check, vector + guile.tls_module, sizeof *vector))
        return NULL;
    return (const uintptr_t *)vector[guile.tls_module].value;
}

/* `*variable` remembers where the thread keeps its scm_thread, which is not exported. */
static const struct scm_vm *find_vm(pthread_t handle, uintptr_t *variable)
{
    struct page_check check = {0};
    const uintptr_t *block = *variable ? NULL : tls_block(&check, handle);
    for (size_t i = 0; block && !*variable && i < guile.tls_words && i < MAX_TLS_WORDS; i++) {
        if (!can_read(&check, block + i, sizeof *block))
            break;
        const vm_thread *thread = (const vm_thread *)block[i];
        if (can_read(&check, thread, sizeof *thread) && thread->pthread == handle)
            *variable = (uintptr_t)&block[i];
    }
    const vm_thread *thread = *variable ? *(vm_thread **)*variable : NULL;
    return thread ? vm_of(thread) : NULL;
}

/* One more than the depth, which stays the same when the stack moves. */
uintptr_t guile_mark_cut(void)
{
    uintptr_t variable = 0;
    const struct scm_vm *vm = find_vm(pthread_self(), &variable);
    return vm ? (uintptr_t)(vm->stack_top - vm->fp) + 1 : 0;
}

static bool is_in(const struct rtprof_walk *walk, size_t index, struct range range)
{
    return range_holds(range, walk->addresses[index]);
}

static bool is_jit(const struct rtprof_walk *walk, size_t index)
{
    return index + 1 < walk->native_count && !is_in(walk, index, guile.library) &&
           guile_is_return_from_jit(walk->addresses[index + 1] + 1);
}

/* The first scm_call_n from `index` outwards, or the number of native frames. */
static size_t next_entry(const struct rtprof_walk *walk, size_t index)
{
    while (index < walk->native_count && !is_in(walk, index, guile.call_n))
        index++;
    return index < walk->native_count ? index : walk->native_count;
}

/* The native frame that runs an entry's Scheme code: machine code, or else the VM's engine. */
static size_t runner_of(const struct rtprof_walk *walk, size_t entry)
{
    if (entry == walk->native_count)
        return entry;
    for (size_t i = entry; i > 0 && entry - i < 3 && is_in(walk, i, guile.library); i--)
        if (is_jit(walk, i - 1))
            return i - 1;
    return entry && is_in(walk, entry - 1, guile.library) ? entry - 1 : entry;
}

/* All of libguile is machinery, except for what a C function called and is still running in C. */
static void mark_plumbing(struct rtprof_walk *walk, size_t innermost)
{
    if (innermost == walk->native_count)
        return;
    for (size_t i = innermost; i < walk->native_count; i++)
        walk->is_plumbing[i] =
            is_in(walk, i, guile.library) || is_in(walk, i, guile.collector) || is_jit(walk, i);
    for (size_t i = innermost; i-- > 0;) {
        walk->is_plumbing[i] = is_in(walk, i, guile.library) || is_jit(walk, i);
        if (!walk->is_plumbing[i] && !is_in(walk, i, guile.collector))
            break;
    }
}

/* The engine keeps its place in a register, and which one is the C compiler's choice. */
static void locate_in_engine(const ucontext_t *context, struct guile_position *position)
{
    for (size_t i = 0; i < PRESERVED_REGISTERS; i++) {
        const uint32_t *ip = (const uint32_t *)preserved_register(context, i);
        if ((uintptr_t)ip % sizeof *ip != 0 || !guile_is_known_bytecode((uintptr_t)ip))
            continue;
        position->ip = (uintptr_t)ip;
        if ((*ip & 0xff) == OP_CALL || (*ip & 0xff) == OP_CALL_LABEL)
            position->next_return = (uintptr_t)(ip + ((*ip & 0xff) == OP_CALL ? 2 : 3));
        return;
    }
}

static struct guile_position locate(const struct rtprof_walk *walk, const struct scm_vm *vm,
                                    size_t entry)
{
    struct guile_position position = {vm->fp, (uintptr_t)vm->ip, 0};
    size_t runner = runner_of(walk, entry);
    /* The context is the first frame's, unless that was a hook of the profiler's. */
    const ucontext_t *context = walk->context;
    if (context && (!walk->native_count || walk->addresses[0] != interrupted_address(context)))
        context = NULL;
    if (is_jit(walk, runner))
        guile_locate_in_jit(walk->addresses[runner], runner == 0 ? context : NULL, &position);
    else if (context && runner <= 1 && runner < entry)
        locate_in_engine(context, &position);
    /* scm_call_n has pushed its frames, and not yet jumped to the procedure. */
    if (guile_frame_at(position.ip) == RETURN_TO_C)
        position.next_return = position.ip;
    return position;
}

/* A growing stack is unmapped before the VM learns its new place. libguile moves it in a callback
 * from the collector, and frees it outside any entry. */
static bool may_be_unmapped(const struct rtprof_walk *walk, size_t innermost)
{
    for (size_t i = 1; i < innermost; i++)
        if (is_in(walk, i, guile.collector) && is_in(walk, i - 1, guile.library))
            return true;
    return innermost == walk->native_count || !walk->is_whole;
}

static struct guile_stack stack_of(const struct rtprof_walk *walk, const struct scm_vm *vm,
                                   bool may_be_unmapped)
{
    return (struct guile_stack){.vm = vm,
                                .bottom = vm->stack_bottom,
                                .top = vm->stack_top,
                                .end = vm->stack_top - (walk->cut_mark ? walk->cut_mark - 1 : 0),
                                .may_be_unmapped = may_be_unmapped};
}

static long count_entries(const struct rtprof_walk *walk, size_t innermost)
{
    long entries = 0;
    for (size_t i = innermost; i < walk->native_count; i = next_entry(walk, i + 1))
        entries++;
    return entries;
}

/* How many of the innermost entries have no stretch: they are just being made, or left. Counting
 * from the root is exact; failing that, the VM tells whose jump buffer is current. */
static long count_idle_entries(const struct rtprof_walk *walk, const struct scm_vm *vm,
                               size_t innermost, uint32_t stretches)
{
    if (!walk->is_whole || walk->is_capped || walk->has_failed)
        return innermost + 1 < walk->native_count &&
               jump_buffer_of(vm) >= walk->positions[innermost + 1];
    return count_entries(walk, innermost) - stretches;
}

static void assign_runners(struct rtprof_walk *walk, size_t entry, long idle_entries)
{
    long passed = 0;
    size_t runner = runner_of(walk, entry);
    for (size_t i = 0; i < walk->count; i++) {
        for (; passed < walk->runners[i] + idle_entries; passed++) {
            entry = next_entry(walk, entry + 1);
            runner = runner_of(walk, entry);
        }
        walk->runners[i] = (uint32_t)runner;
    }
}

void guile_walk(struct rtprof_walk *walk)
{
    if (walk->root_address)
        guile_frame_at(walk->root_address);
    const struct scm_vm *vm = walk->thread ? find_vm(walk->thread, walk->thread_state) : NULL;
    if (!vm || !vm->fp)
        return;
    size_t innermost = next_entry(walk, 0);
    mark_plumbing(walk, innermost);
    struct guile_stack stack = stack_of(walk, vm, may_be_unmapped(walk, innermost));
    uint32_t stretches = guile_read_frames(walk, &stack, locate(walk, vm, innermost));
    assign_runners(walk, innermost, count_idle_entries(walk, vm, innermost, stretches));
    naming_end_sample(walk->is_own_thread);
}

void guile_before_marking(pthread_t thread, uintptr_t *thread_state)
{
    const struct scm_vm *vm = thread ? find_vm(thread, thread_state) : NULL;
    if (vm && vm->fp)
        wiped_note_stack(vm);
}

/* Stretches whose entries are not among the native frames. */
static void drop_inner_stretches(struct rtprof_walk *walk, long stretches)
{
    size_t dropped = 0;
    while (dropped < walk->count && walk->runners[dropped] < stretches)
        dropped++;
    walk->count -= dropped;
    memmove(walk->frames, walk->frames + dropped, walk->count * sizeof *walk->frames);
    memmove(walk->runners, walk->runners + dropped, walk->count * sizeof *walk->runners);
}

void guile_walk_root_end(struct rtprof_walk *walk)
{
    const struct scm_vm *vm = walk->thread ? find_vm(walk->thread, walk->thread_state) : NULL;
    if (!vm || !vm->fp)
        return;
    size_t innermost = next_entry(walk, 0);
    mark_plumbing(walk, innermost);
    struct guile_stack stack = stack_of(walk, vm, true);
    uint32_t stretches =
        guile_read_root_end(walk, &stack, (struct guile_position){vm->fp, (uintptr_t)vm->ip, 0});
    long idle_entries = count_entries(walk, innermost) - stretches;
    drop_inner_stretches(walk, -idle_entries);
    assign_runners(walk, innermost, idle_entries);
}
