#include "gcprof/heap/exit_check.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/signal_mask.h"
#include "gcprof/binding/collector.h"
#include "runtime/handler/unwind/return_address.h"
#include "runtime/handler/unwind/unwind.h"
#include "runtime/handler/wait.h"
#include "runtime/process/threads.h"

enum {
    TRIAL_STACK_BYTES = 64 << 10
};

/* Long enough for another thread to finish a collection. */
static const uint64_t lock_patience_ns = 2 * NS_PER_SECOND;

/* The collector would scan from there to the base of the ordinary stack. */
static bool is_on_alternate_stack(void)
{
    stack_t current;
    return sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_ONSTACK;
}

/* A signal is blocked while its handler runs. */
static bool may_be_in_handler(void)
{
    sigset_t blocked;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&blocked, number) == 1 && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN &&
            (action.sa_handler != SIG_DFL || action.sa_flags & SA_RESETHAND))
            return true;
    return false;
}

/* Whether the collector's frame at `index` only runs the host's code, as at the base of a thread.
 * One that a signal interrupted, or that is in a call to the lock's functions, does more. */
static bool only_calls_host(const struct stack *stack, uint32_t index)
{
    Dl_info callee;
    uintptr_t address = stack->frames[index];
    if (!index || !unwind_is_return_address(address + 1) ||
        (dladdr((void *)stack->frames[index - 1], &callee) && strstr(callee.dli_fname, "/libc.so")))
        return false;
    return collector_function_holds(COLLECTOR_call_with_gc_active, address) ||
           collector_function_holds(COLLECTOR_call_with_stack_base, address) ||
           (index + 1 < stack->depth &&
            collector_function_holds(COLLECTOR_call_with_stack_base, stack->frames[index + 1]));
}

/* Whatever sample was using the thread's frames never resumes. */
static bool is_inside_collector(struct thread *thread)
{
    struct workspace *workspace = &thread_memory(thread)->workspaces[0];
    struct stack stack;
    struct unwind_request request = {.start.pc_is_exact = true, .bounds = &thread->bounds};
    REGISTERS_HERE(request.start);
    do {
        request.max_depth = workspace_open(workspace, &stack);
        unwind_cached(&request, &stack);
    } while (stack.flags & SAMPLE_CAPPED && workspace_grow(workspace, false));
    for (uint32_t i = 0; i < stack.depth; i++)
        if (collector_holds(stack.frames[i]))
            return !only_calls_host(&stack, i);
    return stack.flags & SAMPLE_FAILED && may_be_in_handler();
}

static bool stack_allows_collection(void)
{
    struct thread *thread = thread_current();
    if (is_on_alternate_stack() || (thread && thread->gc_phase))
        return false;
    if (!thread || !unwind_prepare())
        return !may_be_in_handler();
    return !thread->is_sampling && !is_inside_collector(thread);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static int pass_through_lock(void *has_passed)
{
    collector.call_with_alloc_lock(do_nothing, NULL);
    *(_Atomic bool *)has_passed = true;
    return 0;
}

/* A bare thread, since pthread_create allocates and this may be a signal handler. It shares our
 * thread-local data, so it must get no signal. Its stack is left for the exit to free. */
static bool start_trial(_Atomic bool *has_passed)
{
    const int as_thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    char *stack = agent_map(TRIAL_STACK_BYTES);
    if (!stack)
        return false;
    sigset_t previous = block_all_signals();
    pid_t tid = clone(pass_through_lock, stack + TRIAL_STACK_BYTES, as_thread, (void *)has_passed);
    restore_signals(&previous);
    return tid > 0;
}

const char *exit_obstacle(void)
{
    if (!stack_allows_collection())
        return NO_COLLECTION_AT_EXIT("exit was called inside the collector, or in a signal handler "
                                     "where collecting is unsafe");
    /* The collector has no call that gives up on its lock, so another thread does the waiting. */
    static _Atomic bool has_passed;
    if (!start_trial(&has_passed))
        return NO_COLLECTION_AT_EXIT("no thread could be started to try the collector's lock; "
                                     "raise `ulimit -u`");
    WAIT_WHILE(!has_passed, lock_patience_ns)
        continue;
    if (!has_passed)
        return NO_COLLECTION_AT_EXIT("the collector's lock could not be had; the program may have "
                                     "called exit while it held that lock");
    return NULL;
}
