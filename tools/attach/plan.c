#include "tools/attach/plan.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"

/* A wait looks at a word, and pauses if that is not 0 yet. A futex with a timeout would overwrite
 * the kernel's note of how long the thread's own interrupted sleep has left. */
#define WAIT_STEPS(name) name, name##_SET_PAUSE, name##_PAUSE, name##_COUNT

enum step_name {
    /* The program's thread. */
    DELAY_CLOCKS,
    DELAY_LAST_CLOCK,
    START_BARE_THREAD,
    WAIT_STEPS(AWAIT_BRIEFLY),
    TAKE_SIGNALS,
    WAIT_STEPS(AWAIT_LONGER),
    GO_BACK,
    GO_BACK_ALONE,

    NAME_THREADS,
    START_KEEPER,
    END_BARE_THREAD,

    DETACH_KEEPER,
    START_VISITOR,
    JOIN_VISITOR,
    WAIT_STEPS(AWAIT_HOST),
    END_THREAD,
    UNMAP_AREA,

    TAKE_DESCRIPTORS,
    OCCUPY_INPUT,
    OCCUPY_OUTPUT,
    OCCUPY_ERRORS,
    FIND_AGENT,
    MAKE_FILE,
    WRITE_FILE,
    GET_TID,
    NAME_FILE,
    LOAD_AGENT,
    FIND_ENTRY,
    ENTER_AGENT,
    GET_PROBLEM,
    WORD_PROBLEM,
    MAKE_SOCKET,
    CONNECT,
    SEND_PROBLEM,
    STEP_COUNT
};

enum {
    BARE_STACK_BYTES = 256 << 10,
    PAUSE_NS = 100000,
    BRIEF_TURNS = 1500,
    LONG_TURNS = 20000,
    CLOCK_DELAY_MS = 20,
};

struct wait {
    int32_t turns;
    struct timespec pause;
};

/* The bare thread's stack lies before this, and the cargo's bytes after it. */
struct area {
    struct step steps[STEP_COUNT];
    int64_t bare_thread_lives, launch_status, host_is_here, scratch;
    int32_t pause_ns, no_thread;
    struct wait waits[3];
    struct itimerspec clock_delay;
    char thread_name[16], agent_name[32], entry_name[32], path_format[32], problem_format[96];
    char path[64];
    struct sockaddr_un link;
    struct visit_message problem;
    struct visit_order order;
};

struct plan {
    struct area area;
    uint64_t address; /* of that */
    const struct layout *layout;
};

#define AT(member) (plan->address + offsetof(struct area, member))
#define STEP(name) (AT(steps) + (size_t)(name) * sizeof(struct step))
#define ARGUMENT(name, index) (STEP(name) + offsetof(struct step, arguments[index]))
#define LIBC(function) (plan->layout->libc.at_##function)
#define OWN(label) layout_code_at(plan->layout, injected_##label)

/* Unless it says otherwise, a step goes on to the one after it. */
static void put(struct plan *plan, enum step_name name, struct step step)
{
    step.next = step.next ? step.next : STEP(name + 1);
    step.then = step.then ? step.then : step.next;
    plan->area.steps[name] = step;
}

static void put_last(struct plan *plan, enum step_name name, struct step step)
{
    plan->area.steps[name] = step;
}

/* Goes to `done` once the word is 0, or on to the next step when the turns are used up. */
static void put_wait(struct plan *plan, enum step_name first, size_t index, uint64_t word,
                     enum step_name done)
{
    uint64_t turns = AT(waits) + index * sizeof(struct wait);
    uint64_t pause = turns + offsetof(struct wait, pause);
    put(plan, first, (struct step){CALL(OWN(copy), AT(scratch), word), .then = STEP(done)});
    put(plan, first + 1,
        (struct step){CALL(OWN(copy), pause + offsetof(struct timespec, tv_nsec), AT(pause_ns))});
    put(plan, first + 2, (struct step){CALL(LIBC(syscall), SYS_ppoll, 0, 0, pause)});
    put(plan, first + 3,
        (struct step){CALL(OWN(count_down), turns), .then = STEP(first + 4), .next = STEP(first)});
}

/* In a recorded process, a tick that hit the thread on its way back to sleep would end that sleep.
 * The visitor stops the clocks, but later. Without a timer the call just fails. */
static void plan_clock_delay(struct plan *plan, pid_t tid)
{
    plan->area.clock_delay =
        (struct itimerspec){timespec_of(NS_PER_MS), timespec_of(CLOCK_DELAY_MS * NS_PER_MS)};
    for (enum step_name name = DELAY_CLOCKS; name <= DELAY_LAST_CLOCK; name++) {
        uint64_t timer = (uint64_t)task_clock_timer(tid, (int)(name - DELAY_CLOCKS));
        put(plan, name,
            (struct step){CALL(LIBC(syscall), SYS_timer_settime, timer, 0, AT(clock_delay))});
    }
}

/* The bare thread may need a lock whose holder the collector has suspended, and the collector goes
 * on only once this thread has taken its signal too. So signals are held back for a quarter
 * of a second at most. */
static void plan_launch(struct plan *plan, uint64_t mask)
{
    const uint64_t lives = AT(bare_thread_lives), mask_bytes = 8;
    put(plan, START_BARE_THREAD,
        (struct step){CALL(LIBC(clone), OWN(run), plan->address, PLAN_CLONE_FLAGS,
                           STEP(NAME_THREADS), 0, 0, lives),
                      .when = UINT32_MAX, .then = STEP(GO_BACK_ALONE)});
    put_wait(plan, AWAIT_BRIEFLY, 0, lives, GO_BACK);
    put(plan, TAKE_SIGNALS,
        (struct step){CALL(LIBC(syscall), SYS_rt_sigprocmask, SIG_SETMASK, mask, 0, mask_bytes)});
    put_wait(plan, AWAIT_LONGER, 1, lives, GO_BACK);
    put_last(plan, GO_BACK, (struct step){CALL(OWN(copy), AT(host_is_here), AT(launch_status))});
    put_last(plan, GO_BACK_ALONE, (struct step){CALL(OWN(copy), AT(scratch), AT(no_thread))});

    /* The others inherit the name, so none is ever taken for one of the program's. */
    put(plan, NAME_THREADS,
        (struct step){CALL(LIBC(syscall), SYS_prctl, PR_SET_NAME, AT(thread_name))});
    put(plan, START_KEEPER,
        (struct step){CALL(LIBC(pthread_create), ARGUMENT(DETACH_KEEPER, 0), 0, OWN(run),
                           STEP(DETACH_KEEPER)),
                      .results = {AT(launch_status)}});
    put_last(plan, END_BARE_THREAD, (struct step){CALL(LIBC(syscall), SYS_exit)});
}

static void plan_keeper(struct plan *plan, uint64_t start, size_t size)
{
    put(plan, DETACH_KEEPER, (struct step){.function = LIBC(pthread_detach)});
    put(plan, START_VISITOR,
        (struct step){CALL(LIBC(pthread_create), ARGUMENT(JOIN_VISITOR, 0), 0, OWN(run),
                           STEP(TAKE_DESCRIPTORS)),
                      .then = STEP(JOIN_VISITOR), .next = STEP(AWAIT_HOST)});
    put(plan, JOIN_VISITOR, (struct step){.function = LIBC(pthread_join)});
    put_wait(plan, AWAIT_HOST, 2, AT(host_is_here), UNMAP_AREA);
    put_last(plan, END_THREAD, (struct step){CALL(LIBC(syscall), SYS_getpid)});
    put_last(plan, UNMAP_AREA, (struct step){CALL(LIBC(syscall), SYS_munmap, start, size)});
}

/* What a library prints must not land in a descriptor that matters, so the first three are taken.
 * A file that is cut short would crash the loader. */
static void plan_visitor(struct plan *plan, size_t agent_bytes)
{
    const struct step make_file = {
        CALL(LIBC(syscall), SYS_memfd_create, AT(thread_name), MFD_CLOEXEC)};
    put(plan, TAKE_DESCRIPTORS,
        (struct step){CALL(LIBC(syscall), SYS_close_range, 0, UINT32_MAX, CLOSE_RANGE_UNSHARE),
                      .when = UINT32_MAX, .then = STEP(END_THREAD)});
    for (enum step_name name = OCCUPY_INPUT; name <= OCCUPY_ERRORS; name++)
        put(plan, name, make_file);
    put(plan, FIND_AGENT,
        (struct step){CALL(LIBC(dlopen), AT(agent_name), RTLD_NOW | RTLD_NOLOAD),
                      .results = {ARGUMENT(FIND_ENTRY, 0)}, .then = STEP(MAKE_FILE),
                      .next = STEP(FIND_ENTRY)});
    put(plan, MAKE_FILE, make_file);
    plan->area.steps[MAKE_FILE].results[0] = ARGUMENT(WRITE_FILE, 1);
    plan->area.steps[MAKE_FILE].results[1] = ARGUMENT(NAME_FILE, 4);
    put(plan, WRITE_FILE,
        (struct step){
            CALL(LIBC(syscall), SYS_write, 0, plan->address + sizeof(struct area), agent_bytes),
            .when = agent_bytes, .then = STEP(GET_TID), .next = STEP(MAKE_SOCKET)});
    put(plan, GET_TID,
        (struct step){CALL(LIBC(syscall), SYS_gettid), .results = {ARGUMENT(NAME_FILE, 3)}});
    put(plan, NAME_FILE,
        (struct step){CALL(LIBC(snprintf), AT(path), sizeof plan->area.path, AT(path_format))});
    put(plan, LOAD_AGENT,
        (struct step){CALL(LIBC(dlopen), AT(path), RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE),
                      .results = {ARGUMENT(FIND_ENTRY, 0)}, .then = STEP(GET_PROBLEM)});
    put(plan, FIND_ENTRY,
        (struct step){CALL(LIBC(dlsym), 0, AT(entry_name)),
                      .results = {STEP(ENTER_AGENT) + offsetof(struct step, function)},
                      .then = STEP(GET_PROBLEM)});
    put_last(plan, ENTER_AGENT, (struct step){.arguments = {AT(order)}});
}

static void plan_complaint(struct plan *plan, const char *link)
{
    socklen_t address_bytes = channel_address(&plan->area.link, link);
    put(plan, GET_PROBLEM,
        (struct step){.function = LIBC(dlerror), .results = {ARGUMENT(WORD_PROBLEM, 3)}});
    put(plan, WORD_PROBLEM,
        (struct step){
            CALL(LIBC(snprintf), AT(problem.text), CHANNEL_TEXT_SIZE, AT(problem_format))});
    put(plan, MAKE_SOCKET,
        (struct step){CALL(LIBC(syscall), SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC),
                      .results = {ARGUMENT(CONNECT, 1), ARGUMENT(SEND_PROBLEM, 1)}});
    put(plan, CONNECT, (struct step){CALL(LIBC(syscall), SYS_connect, 0, AT(link), address_bytes)});
    put_last(
        plan, SEND_PROBLEM,
        (struct step){CALL(LIBC(syscall), SYS_write, 0, AT(problem), sizeof plan->area.problem)});
}

size_t plan_area_bytes(const struct cargo *cargo)
{
    return BARE_STACK_BYTES + sizeof(struct area) + cargo->bytes.count;
}

bool plan_write(const struct target *target, const struct layout *layout, const struct cargo *cargo,
                const struct tracee *tracee, uint64_t address, struct step *call)
{
    struct plan *plan = &(struct plan){
        .address = address + BARE_STACK_BYTES,
        .layout = layout,
        .area = {.bare_thread_lives = true,
                 .launch_status = -1,
                 .host_is_here = true,
                 .pause_ns = PAUSE_NS,
                 .no_thread = EAGAIN,
                 .waits = {{.turns = BRIEF_TURNS}, {.turns = LONG_TURNS}, {.turns = LONG_TURNS}},
                 .thread_name = HIDDEN_THREAD_NAME,
                 .agent_name = VISIT_AGENT_FILE,
                 .entry_name = VISIT_ENTRY,
                 .path_format = VISIT_FILE_FORMAT,
                 .problem_format = "it could not load the agent (%s); check that it has /proc, "
                                   "and no older rtprof",
                 .problem.text = "it could not write the agent to a memfd; raise its `ulimit -f`",
                 .order = cargo->order}};
    const uint64_t cargo_address = plan->address + sizeof(struct area);
    for (size_t i = 0; i < cargo->order.file_count; i++)
        plan->area.order.files[i].address += cargo_address;
    plan_clock_delay(plan, tracee->tid);
    plan_launch(plan, tracee_mask_address(tracee));
    plan_keeper(plan, address, plan_area_bytes(cargo));
    plan_visitor(plan, cargo->agent_bytes);
    plan_complaint(plan, cargo->order.link);
    /* A visit that records stops no clock. */
    enum step_name first = *cargo->order.recorder ? START_BARE_THREAD : DELAY_CLOCKS;
    *call = (struct step){CALL(OWN(run), STEP(first))};
    return target_write(target, plan->address, &plan->area, sizeof plan->area) &&
           target_write(target, cargo_address, cargo->bytes.items, cargo->bytes.count);
}
