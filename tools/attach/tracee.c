#include "tools/attach/tracee.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "protocol/clock_mailbox.h"

enum {
    AT_SYSTEM_CALL = SIGTRAP | 0x80,
    AT_EXEC = SIGTRAP | PTRACE_EVENT_EXEC << 8,
    /* Until an alarm ends the tracer, which lets go of every thread. */
    PATIENCE_SECONDS = 5,
    CALL_PATIENCE_SECONDS = 60,
    CALL_STACK_BYTES = 256,
    PAUSE_US = 100,
};

static const uint64_t look_ns = 20 * NS_PER_MS;
static const uint64_t sleep_patience_ns = 50 * NS_PER_MS;

enum frame_step {
    BLOCK_SIGNALS,
    FIND_ERRNO,
    SAVE_ERRNO,
    MAKE_CALL,
    RESTORE_ERRNO,
    UNBLOCK_SIGNALS,
    FRAME_STEPS
};

/* On the thread's own stack, where the collector finds the registers. A signal needs more room. */
struct frame {
    char stack[CALL_STACK_BYTES];
    struct step steps[FRAME_STEPS];
    uint64_t blocked, mask, saved_errno, result;
    struct way_back way_back;
};

/* For one system call that cannot fail. */
struct small_frame {
    char stack[CALL_STACK_BYTES / 4];
    struct step step;
    stack_t signal_stack;
    struct way_back way_back;
};

bool tracee_interrupt(struct tracee *tracee, pid_t tid)
{
    *tracee = (struct tracee){.tid = tid};
    /* This waits for an exec, which in turn waits for us if we trace another of its threads. */
    alarm(PATIENCE_SECONDS);
    bool is_seized =
        ptrace(PTRACE_SEIZE, tid, 0L, (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)) == 0;
    alarm(0);
    if (is_seized)
        traced_prepare(tid, &tracee->registers);
    return is_seized && ptrace(PTRACE_INTERRUPT, tid, 0L, 0L) == 0;
}

/* The status of its next stop, or 0. A first thread that ends before the others is not reported, so
 * its state is looked at now and then. `gives_up_in` has the letters of other hopeless ones. A
 * request to stop is made again, since an exec may lose it. */
static int next_stop(const struct tracee *tracee, const char *gives_up_in, bool was_asked)
{
    const struct timespec look = timespec_of(look_ns);
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    for (;;) {
        int status;
        struct task task;
        pid_t waited = waitpid(tracee->tid, &status, __WALL | WNOHANG);
        if (waited != 0)
            return waited > 0 && WIFSTOPPED(status) ? status : 0;
        if (sigtimedwait(&news, NULL, &look) > 0)
            continue;
        if (!task_read(tracee->tid, tracee->tid, &task) || strchr(gives_up_in, task.state))
            return 0;
        if (was_asked && task.state != 't')
            ptrace(PTRACE_INTERRUPT, tracee->tid, 0L, 0L);
    }
}

static int signal_of_stop(int status)
{
    return status >> 16 || WSTOPSIG(status) == AT_SYSTEM_CALL ? 0 : WSTOPSIG(status);
}

bool tracee_await_stop(struct tracee *tracee)
{
    traced_registers *registers = &tracee->registers;
    int status = next_stop(tracee, "D", true);
    if (!status || !traced_read(tracee->tid, registers))
        return false;
    tracee->is_stopped = true;
    tracee->signal = signal_of_stop(status);
    /* epoll_wait, sigtimedwait and a few others fail for any stop. Now only a handler ends them. */
    if (traced_call(registers) >= 0 && traced_call(registers) != SYS_close &&
        traced_result(registers) == -EINTR) {
        traced_set_result(registers, RESTART_UNLESS_HANDLED);
        traced_write(tracee->tid, registers);
    }
    return true;
}

/* A handler would run before the call is made again, and so not end it. Without one the thread
 * must not get as far as the call: letting go of it there would end an epoll_wait. */
static void end_wait_for_handler(struct tracee *tracee)
{
    if (!tracee->signal && task_has_handler_due(tracee->tid) &&
        ptrace(PTRACE_SYSCALL, tracee->tid, 0L, 0L) == 0)
        tracee->signal = signal_of_stop(next_stop(tracee, "", false));
    if (tracee->signal && task_catches(tracee->tid, tracee->signal)) {
        traced_set_result(&tracee->registers, -EINTR);
        traced_write(tracee->tid, &tracee->registers);
    }
}

void tracee_release(struct tracee *tracee)
{
    if (tracee->is_stopped && traced_is_rewound(&tracee->registers) &&
        traced_result(&tracee->registers) != RESTART_UNLESS_HANDLER_FORBIDS)
        end_wait_for_handler(tracee);
    if (tracee->is_stopped)
        ptrace(PTRACE_DETACH, tracee->tid, 0L, (long)tracee->signal);
    tracee->is_stopped = false;
}

void tracee_await_sleep(const struct tracee *tracee, uint64_t released_ns)
{
    struct task task;
    while (tracee_is_waiting(tracee) && task_read(tracee->tid, tracee->tid, &task) &&
           task.state != 'S' && monotonic_ns() - released_ns < sleep_patience_ns)
        usleep(PAUSE_US);
}

static bool is_from_clock(const siginfo_t *info)
{
    return info->si_signo == CLOCK_SIGNAL &&
           (info->si_code == SI_TIMER || info->si_code == POLL_IN);
}

static bool is_about_to_take_sample(const struct tracee *tracee)
{
    siginfo_t pending[16];
    uint64_t blocked = UINT64_MAX;
    struct __ptrace_peeksiginfo_args which = {.nr = COUNT_OF(pending)};
    long count = ptrace(PTRACE_PEEKSIGINFO, tracee->tid, &which, pending);
    ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof blocked, &blocked);
    for (long i = 0; i < count; i++)
        if (is_from_clock(&pending[i]))
            return !(blocked >> (CLOCK_SIGNAL - 1) & 1);
    return false;
}

void tracee_drop_samples(struct tracee *tracee)
{
    while (tracee->is_stopped && tracee_is_waiting(tracee)) {
        siginfo_t info;
        if (tracee->signal &&
            (ptrace(PTRACE_GETSIGINFO, tracee->tid, 0L, &info) != 0 || !is_from_clock(&info)))
            return;
        tracee->signal = 0;
        if (!is_about_to_take_sample(tracee))
            return;
        ptrace(PTRACE_CONT, tracee->tid, 0L, 0L);
        int status = next_stop(tracee, "SD", false);
        tracee->is_stopped = status != 0;
        tracee->signal = signal_of_stop(status);
    }
}

bool tracee_is_waiting(const struct tracee *tracee)
{
    long result = traced_result(&tracee->registers);
    return traced_call(&tracee->registers) >= 0 &&
           (result == RESTART_UNLESS_HANDLER_FORBIDS || result == RESTART_UNLESS_HANDLED ||
            result == RESTART_WITH_TIME_LEFT);
}

/* To where the kernel would take it, had it not been stopped. */
static struct way_back way_back_of(const struct tracee *tracee)
{
    traced_registers registers = tracee->registers;
    long call = traced_call(&registers), result = traced_result(&registers);
    if (tracee_is_waiting(tracee) || (call >= 0 && result == RESTART_ALWAYS))
        traced_repeat_call(&registers,
                           result == RESTART_WITH_TIME_LEFT ? SYS_restart_syscall : call);
    return way_back_to(&registers);
}

/* Each kind ends with the way back. */
static uint64_t address_of_frame(const struct tracee *tracee, size_t size)
{
    return way_back_address(&tracee->registers) + sizeof(struct way_back) - size;
}

#define AT(member) (address_of_frame(tracee, sizeof(struct frame)) + offsetof(struct frame, member))

uint64_t tracee_mask_address(const struct tracee *tracee)
{
    return AT(mask);
}

static struct frame make_frame(const struct tracee *tracee, const struct layout *layout,
                               const struct step *call)
{
    const uint64_t system_call = layout->libc.at_syscall, mask_bytes = 8;
    const uint64_t copy = layout_code_at(layout, injected_copy);
    struct frame frame = {
        .steps = {[BLOCK_SIGNALS] = {CALL(system_call, SYS_rt_sigprocmask, SIG_SETMASK, AT(blocked),
                                          AT(mask), mask_bytes)},
                  [FIND_ERRNO] = {.function = layout->libc.at___errno_location,
                                  .results = {AT(steps[SAVE_ERRNO].arguments[1]),
                                              AT(steps[RESTORE_ERRNO].arguments[0])}},
                  [SAVE_ERRNO] = {CALL(copy, AT(saved_errno))},
                  [MAKE_CALL] = *call,
                  [RESTORE_ERRNO] = {CALL(copy, 0, AT(saved_errno))},
                  [UNBLOCK_SIGNALS] = {CALL(system_call, SYS_rt_sigprocmask, SIG_SETMASK, AT(mask),
                                            0, mask_bytes, AT(steps))}},
        /* All but the one by which libc has every thread change its user. */
        .blocked = ~(UINT64_C(1) << __SIGRTMIN),
        .way_back = way_back_of(tracee)};
    frame.steps[MAKE_CALL].results[0] = AT(result);
    for (size_t i = 0; i < UNBLOCK_SIGNALS; i++)
        frame.steps[i].next = frame.steps[i].then = AT(steps) + (i + 1) * sizeof(struct step);
    return frame;
}

/* A handler that ran during the call would have ended the thread's wait. */
static void note_handler(struct tracee *tracee)
{
    if (tracee_is_waiting(tracee) && traced_result(&tracee->registers) == RESTART_UNLESS_HANDLED)
        traced_set_result(&tracee->registers, -EINTR);
}

enum run {
    RUN_FINISHED,
    RUN_NOT_BEGUN, /* since a signal came first */
    RUN_IS_GONE,   /* it has ended, or become a program that our registers must never reach */
};

/* To the end of its last system call, before it takes the signals that came meanwhile. That call
 * has `steps` for an argument that the kernel ignores. */
static enum run follow(struct tracee *tracee, uint64_t steps)
{
    bool has_begun = false, has_had_signal = false, is_last = false;
    for (int signal = 0;;) {
        struct __ptrace_syscall_info call = {0};
        ptrace(PTRACE_SYSCALL, tracee->tid, 0L, (long)signal);
        int status = next_stop(tracee, "", false);
        signal = signal_of_stop(status);
        if (!status || status >> 8 == AT_EXEC)
            return RUN_IS_GONE;
        if (signal && !has_begun) {
            tracee->signal = signal;
            return RUN_NOT_BEGUN;
        }
        /* Its handler may never return. */
        if (signal && !has_had_signal)
            alarm(PATIENCE_SECONDS);
        has_had_signal |= signal != 0;
        if (WSTOPSIG(status) != AT_SYSTEM_CALL)
            continue;
        if (is_last)
            return RUN_FINISHED;
        has_begun = true;
        ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof call, &call);
        if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
            continue;
        is_last = (call.entry.nr == SYS_rt_sigprocmask || call.entry.nr == SYS_sigaltstack) &&
                  call.entry.args[4] == steps;
        if (call.entry.nr == SYS_rt_sigreturn)
            note_handler(tracee);
    }
}

/* Not if the process has become another program since it was put there. */
static bool has_our_code(const struct tracee *tracee, const struct layout *layout)
{
    const size_t size = (size_t)(injected_code_end - injected_code);
    uint8_t found[size];
    return process_vm_readv(tracee->tid, &(struct iovec){found, size}, 1,
                            &(struct iovec){(void *)layout->code, size}, 1, 0) == (ssize_t)size &&
           memcmp(found, injected_code, size) == 0;
}

/* The thread could go back by itself. But put back by us, it is in the very state in which it was
 * stopped, and the kernel decides as usual what a signal does to its system call. */
static bool run_frame(struct tracee *tracee, const struct layout *layout, void *frame, size_t size,
                      size_t steps_offset)
{
    const uint64_t address = address_of_frame(tracee, size), steps = address + steps_offset;
    const struct iovec here = {frame, size}, there = {(void *)address, size};
    traced_registers diverted = tracee->registers;
    traced_divert(&diverted, layout->code, steps, steps);
    traced_save_vectors(tracee->tid);
    /* Unlike /proc, this does not write through a stack's guard. */
    if (tracee->signal || !has_our_code(tracee, layout) ||
        process_vm_writev(tracee->tid, &here, 1, &there, 1, 0) != (ssize_t)size ||
        !traced_write(tracee->tid, &diverted))
        return false;
    alarm(CALL_PATIENCE_SECONDS);
    enum run run = follow(tracee, steps);
    alarm(0);
    if (run == RUN_IS_GONE) {
        memset(&tracee->registers, 0, sizeof tracee->registers); /* they were the old program's */
        tracee_release(tracee);
        return false;
    }
    bool ok = run == RUN_FINISHED;
    process_vm_readv(tracee->tid, &here, 1, &there, 1, 0);
    traced_restore_vectors(tracee->tid);
    traced_write(tracee->tid, &tracee->registers);
    if (ok && ptrace(PTRACE_INTERRUPT, tracee->tid, 0L, 0L) == 0 &&
        ptrace(PTRACE_CONT, tracee->tid, 0L, 0L) == 0)
        tracee->signal = signal_of_stop(next_stop(tracee, "", true));
    return ok;
}

bool tracee_call(struct tracee *tracee, const struct layout *layout, const struct step *call,
                 uint64_t *result)
{
    struct frame frame = make_frame(tracee, layout, call);
    if (!run_frame(tracee, layout, &frame, sizeof frame, offsetof(struct frame, steps)))
        return false;
    *result = frame.result;
    return true;
}

bool tracee_use_signal_stack(struct tracee *tracee, const struct layout *layout, stack_t *stack,
                             bool sets)
{
    const uint64_t address = address_of_frame(tracee, sizeof(struct small_frame));
    const uint64_t argument = address + offsetof(struct small_frame, signal_stack);
    const size_t step_offset = offsetof(struct small_frame, step);
    struct small_frame frame = {
        .step = {CALL(layout->libc.at_syscall, SYS_sigaltstack, sets ? argument : 0,
                      sets ? 0 : argument, 0, 0, address + step_offset)},
        .signal_stack = sets ? *stack : (stack_t){0},
        .way_back = way_back_of(tracee)};
    bool ok = run_frame(tracee, layout, &frame, sizeof frame, step_offset);
    *stack = frame.signal_stack;
    return ok;
}
