/* The hooks that -finstrument-functions calls. Reading the clock twice is most of what a call may
 * cost, so a call like an earlier one takes a short way here: one look-up and no other function.
 * The clock is read first, since the processor overlaps that only with what follows.
 * Anything unusual goes to counting.c, which leaves the shortcut for next time. */
#include "statprof/calls/native_hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>

#include "runtime/handler/memory.h"
#include "runtime/handler/send.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/hooks/got.h"
#include "runtime/hooks/own_calls.h"
#include "statprof/calls/counting.h"
#include "statprof/calls/state.h"

typedef void native_hook(void *function, void *return_address);

/* Those of a library that the program brings along, which ours would otherwise shut out. */
static native_hook *hosts_enter, *hosts_exit;
static bool has_sought_hosts_hooks;

static void find_hosts_hooks(void) __attribute__((constructor));

ALWAYS_INLINE struct call_event native_event(enum call_event_kind kind, void *function,
                                             void *return_address, uintptr_t hook_address,
                                             uintptr_t sp)
{
    return (struct call_event){.kind = kind,
                               .function = (uintptr_t)function,
                               .position = sp + sizeof sp,
                               .sp = sp,
                               .return_address = (uintptr_t)return_address,
                               .hook_address = hook_address};
}

ALWAYS_INLINE bool release_thread(struct call_thread *thread, bool result)
{
    atomic_store_explicit(&thread->busy_sp, 0, memory_order_release);
    return result;
}

/* The calling thread, claimed for one event, or NULL when the short way is closed. The claim comes
 * first, since until then a signal handler may close the way. */
ALWAYS_INLINE struct call_thread *claim_thread(uintptr_t sp)
{
    struct call_thread *thread = calls_self;
    if (!thread || thread->busy_sp)
        return NULL;
    atomic_store_explicit(&thread->busy_sp, sp, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (thread->generation == call_generation && !*thread->is_muted && *thread->is_accepted)
        return thread;
    release_thread(thread, false);
    return NULL;
}

ALWAYS_INLINE void book_now(const struct call_thread *thread, const struct call_counter *counter,
                            struct shared_pair *pair, bool is_entry, uint64_t ticks)
{
    const uint64_t meters[BASIC_METERS] = {ticks, thread->meters->allocated_bytes};
    counter->lane->meters[COST_ALLOCATED_BYTES] = meters[COST_ALLOCATED_BYTES];
    book(pair, is_entry, meters, BASIC_METERS);
}

ALWAYS_INLINE bool enter_quickly(struct call_thread *thread, struct call_event event, uintptr_t bp)
{
    uint64_t ticks = read_ticks(true);
    struct call_frame *caller = thread->sole_counter->stack.top;
    const struct shortcut *known = shortcut_for(thread, caller->node, &event);
    /* Or else gcc works the address out anew for each group of fields. */
    __asm__("" : "+r"(known));
    if (RARELY(known->context != thread->stamp + caller->node ||
               known->hook_address != event.hook_address || known->function != event.function ||
               known->return_address != event.return_address ||
               known->counted->next_node != known->node ||
               caller == thread->sole_counter->stack.last))
        return false;
    event.position = (known->is_from_bp ? bp : event.sp) + (uintptr_t)known->position_offset;
    if (RARELY(known->is_inlined ? !is_inlined_into(caller, &event)
                                 : caller->native_position <= event.position))
        return false;
    /* The fences have fields read again, which is cheaper than saving registers to hold them. */
    atomic_signal_fence(memory_order_seq_cst);
    struct call_counter *counter = thread->sole_counter;
    struct call_frame *frame = shadow_stack_append(&counter->stack, caller, &event);
    frame->node = known->node;
    frame->pair = known->pair;
    atomic_signal_fence(memory_order_seq_cst);
    frame->counted = known->counted;
    frame->counted->next_node = known->next_node;
    book_now(thread, counter, frame->pair, true, ticks);
    return true;
}

ALWAYS_INLINE bool leave_quickly(struct call_thread *thread, const struct call_event *event)
{
    uint64_t ticks = read_ticks(true);
    struct call_counter *counter = thread->sole_counter;
    struct call_frame *frame = counter->stack.top;
    if (RARELY(!frame->pair || !is_plain_exit(frame, event)))
        return false;
    counter->stack.top = frame - 1;
    frame->counted->next_node = frame->node;
    book_now(thread, counter, frame->pair, false, ticks);
    return true;
}

/* The general path runs on the program's stack, whose end may be near. The last page that was seen
 * to be there is remembered, so that asking the kernel is rare. */
ALWAYS_INLINE bool stack_has_room(uintptr_t sp)
{
    const uintptr_t needed_bytes = 1536;
    static THREAD_LOCAL uintptr_t known_page;
    uintptr_t page = (sp - needed_bytes) / PAGE_BYTES;
    if (page == sp / PAGE_BYTES || page == known_page)
        return true;
    if (!memory_is_readable(page * PAGE_BYTES))
        return false;
    known_page = page;
    return true;
}

static void miss_for_lack_of_stack(void)
{
    for (int slot = 0; slot < RECORDING_SLOTS; slot++)
        if (call_recordings[slot].options && recording_accepts(call_recordings[slot].recording))
            count_loss(&call_recordings[slot], LOSS_MISSED_CALLS);
}

static __attribute__((noinline)) void enter_slowly(void *function, void *return_address,
                                                   uintptr_t hook_address, uintptr_t sp,
                                                   uintptr_t bp)
{
    if (call_listeners && stack_has_room(sp))
        calls_report_native_entry(
            native_event(NATIVE_ENTRY, function, return_address, hook_address, sp), bp);
    else if (call_listeners)
        miss_for_lack_of_stack();
    /* Other libraries' constructors run before ours. */
    if (RARELY(!has_sought_hosts_hooks))
        find_hosts_hooks();
    if (hosts_enter)
        hosts_enter(function, return_address);
}

static __attribute__((noinline)) void leave_slowly(void *function, void *return_address,
                                                   uintptr_t hook_address, uintptr_t sp)
{
    if (call_listeners && stack_has_room(sp))
        calls_report_native_exit(
            native_event(NATIVE_EXIT, function, return_address, hook_address, sp));
    if (hosts_exit)
        hosts_exit(function, return_address);
}

static void on_native_entry(void *function, void *return_address)
{
    uintptr_t hook_address = (uintptr_t)__builtin_return_address(0);
    uintptr_t sp = CALLERS_SP(), bp = CALLERS_BP();
    struct call_event event =
        native_event(NATIVE_ENTRY, function, return_address, hook_address, sp);
    struct call_thread *thread = claim_thread(sp);
    if (!thread || !release_thread(thread, enter_quickly(thread, event, bp)))
        enter_slowly(function, return_address, hook_address, sp, bp);
}

static void on_native_exit(void *function, void *return_address)
{
    uintptr_t hook_address = (uintptr_t)__builtin_return_address(0);
    uintptr_t sp = CALLERS_SP();
    struct call_event event = native_event(NATIVE_EXIT, function, return_address, hook_address, sp);
    struct call_thread *thread = claim_thread(sp);
    if (!thread || !release_thread(thread, leave_quickly(thread, &event)))
        leave_slowly(function, return_address, hook_address, sp);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names
EXPORTED native_hook __cyg_profile_func_enter __attribute__((alias("on_native_entry")));
EXPORTED native_hook __cyg_profile_func_exit __attribute__((alias("on_native_exit")));
// NOLINTEND(bugprone-reserved-identifier)

static void *libcs_hook(const char *name)
{
    return dynamic_find_beside((uintptr_t)gnu_get_libc_version(), name);
}

static native_hook *next_hook(const char *name)
{
    void *stub = libcs_hook(name);
    /* Asking for a symbol that is not there would leave the host a dlerror. */
    void *next = stub ? dlsym(RTLD_NEXT, name) : NULL;
    return next == stub ? NULL : (native_hook *)next;
}

static void find_hosts_hooks(void)
{
    if (has_sought_hosts_hooks)
        return;
    has_sought_hosts_hooks = true;
    if (libc_is_unfit())
        return;
    int saved = errno;
    hosts_enter = next_hook("__cyg_profile_func_enter");
    hosts_exit = next_hook("__cyg_profile_func_exit");
    if (hosts_enter || hosts_exit)
        call_listeners |= LISTENER_HOST;
    errno = saved;
}

void call_hooks_attach(void)
{
    static const struct hook hooks[] = {HOOK(__cyg_profile_func_enter, on_native_entry),
                                        HOOK(__cyg_profile_func_exit, on_native_exit)};
    void *first = dynamic_find_anywhere(hooks[0].symbol);
    /* Loaded late, the agent comes after libc, and code is bound to the empty hooks there. */
    if (first == libcs_hook(hooks[0].symbol))
        got_add_hooks(hooks, COUNT_OF(hooks));
    else if (first != (void *)on_native_entry)
        agent_warn("The program has its own __cyg_profile_func_enter, so its calls do not reach "
                   "rtprof; build it without that function.");
}
