/* A program may call exit from a signal handler or a callback while its thread is inside the
 * collector, with the lock held or the heap half changed. The lock cannot be tried, so the stack
 * has to tell. */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>

#include "gcprof/collector.h"
#include "gcprof/heap/snapshot.h"
#include "runtime/handler/unwind.h"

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

static bool is_in_function(uintptr_t address, const char *name)
{
    Dl_info info;
    return dladdr((void *)address, &info) && info.dli_sname && strcmp(info.dli_sname, name) == 0;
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
    return is_in_function(address, "GC_call_with_gc_active") ||
           is_in_function(address, "GC_call_with_stack_base") ||
           (index + 1 < stack->depth &&
            is_in_function(stack->frames[index + 1], "GC_call_with_stack_base"));
}

/* Whatever sample was using the thread's frames never resumes. */
static bool is_inside_collector(struct thread *thread)
{
    struct thread_memory *memory = thread_memory(thread);
    struct stack stack = {.frames = memory->frames[0], .positions = memory->positions[0]};
    struct unwind_request request = {
        .start.pc_is_exact = true, .bounds = &thread->bounds, .max_depth = MAX_DEPTH};
    REGISTERS_HERE(request.start);
    unwind_cached(&request, &stack);
    for (uint32_t i = 0; i < stack.depth; i++)
        if (collector_holds(stack.frames[i]))
            return !only_calls_host(&stack, i);
    return stack.flags & SAMPLE_FAILED && may_be_in_handler();
}

bool exit_allows_collection(void)
{
    struct thread *thread = thread_current();
    if (is_on_alternate_stack())
        return false;
    /* A static collector's frames cannot be told from the program's. */
    if (!thread || !collector.end || !unwind_prepare())
        return !may_be_in_handler();
    return !thread->is_sampling && !is_inside_collector(thread);
}
