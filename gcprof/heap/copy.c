#include "gcprof/heap/copy.h"

#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gcprof/binding/collector.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/thread.h"
#include "runtime/process/symbol_lookup.h"

enum {
    SUSPEND_SIGNAL,
    IS_DISABLED,
    ENABLE,
    MARKERS,
};

static struct rtprof_symbol symbols[] = {[SUSPEND_SIGNAL] = {.name = "GC_get_suspend_signal"},
                                         [IS_DISABLED] = {.name = "GC_is_disabled"},
                                         [ENABLE] = {.name = "GC_enable"},
                                         [MARKERS] = {.name = "GC_parallel"}};

#define FUNCTION(index, name) ((__typeof__(&name))symbols[index].address)

/* On the thread's stack, where the collector finds the registers. */
struct stand_in {
    struct stopped_thread thread;
    pid_t tid;    /* in the program */
    int32_t turn; /* at which it may be the one to collect */
};

/* Where libc keeps a thread's id, to which it sends signals, as seen from the thread pointer. */
static intptr_t tid_offset;
static _Atomic int32_t turn = -1;
static int32_t stand_in_count;

/* What the copy would define is lost with it. */
static int define_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && !module_map_is_hidden(start))
            module_map_find(start, &(struct code_module){0});
    }
    return 0;
}

static intptr_t find_tid_offset(void)
{
    const pid_t *word = (const pid_t *)pthread_self();
    for (pid_t tid = gettid(); *word != tid;)
        word++;
    return (intptr_t)word - (intptr_t)__builtin_thread_pointer();
}

bool heap_copy_prepare(struct error *error)
{
    if (!collector.is_found)
        return FAIL(error, "no collector was found in it; check that it uses libgc");
    if (!collector.is_init_called())
        return FAIL(error, "it has not started its collector yet; try again later");
    symbol_lookup_exported(collector_anchor(), symbols, COUNT_OF(symbols));
    symbol_lookup_rest(collector_anchor(), symbols, COUNT_OF(symbols));
    /* A program that reads a library's variable has the copy that counts. */
    void *markers = rtprof_find_symbol(symbols[MARKERS].name);
    symbols[MARKERS].address = markers ? markers : symbols[MARKERS].address;
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (!symbols[i].address)
            return FAIL(error, "its collector lacks %s; install its debug symbols",
                        symbols[i].name);
    dl_iterate_phdr(define_module, NULL);
    tid_offset = find_tid_offset();
    return true;
}

static void pass_turn(void)
{
    if (++turn == stand_in_count)
        _exit(1);
    syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void await_turn(int32_t own)
{
    for (int32_t seen; (seen = turn) != own;)
        syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, seen, NULL);
}

/* A thread that has had no sample does not know its state, by which its stack is named. */
static void find_state(pid_t tid)
{
    EACH_THREAD(thread) {
        if (thread->tid == tid && !thread_self) {
            thread->bounds = stack_bounds_guess(tid == agent.pid);
            thread_self = thread;
        }
    }
}

/* Finalizers would act on the world outside, and the markers did not come along. */
static _Noreturn void collect(void)
{
    collector.set_finalizer_notifier(NULL);
    collector.set_finalize_on_demand(1);
    *(int *)symbols[MARKERS].address = 0;
    while (FUNCTION(IS_DISABLED, GC_is_disabled)())
        FUNCTION(ENABLE, GC_enable)();
    collector.gcollect();
    _exit(1);
}

/* No other signal may run a handler of the program's. */
static int stand_in(void *argument)
{
    const struct stand_in *self = argument;
    sigset_t suspension;
    find_state(self->tid);
    sigemptyset(&suspension);
    sigaddset(&suspension, FUNCTION(SUSPEND_SIGNAL, GC_get_suspend_signal)());
    sigprocmask(SIG_UNBLOCK, &suspension, NULL);
    await_turn(self->turn);
    if (collector.thread_is_registered())
        collect();
    pass_turn();
    await_turn(-1);
    return 0;
}

/* A bare thread borrows the data of the one that made it. */
static bool has_own_data(const struct stopped_thread *threads, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (threads[i].thread_pointer == threads[index].thread_pointer)
            return false;
    return memory_is_readable(threads[index].thread_pointer + tid_offset);
}

static void start_stand_in(const struct stopped_thread *thread)
{
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                      CLONE_SETTLS | CLONE_PARENT_SETTID;
    pid_t *tid = (pid_t *)(thread->thread_pointer + tid_offset);
    uintptr_t top = thread->sp - RED_ZONE_BYTES - sizeof(struct stand_in);
    struct stand_in *self = (struct stand_in *)(top & -_Alignof(max_align_t));
    *self = (struct stand_in){*thread, *tid, stand_in_count++};
    if (clone(stand_in, self, flags, self, tid, thread->thread_pointer) < 0)
        _exit(1);
}

void heap_copy_collect(const struct stopped_thread *threads, size_t count)
{
    signal(SIGABRT, SIG_DFL);
    for (size_t i = 0; i < count; i++)
        if (has_own_data(threads, i))
            start_stand_in(&threads[i]);
    pass_turn();
    for (;;)
        pause();
}
