/* Gives each thread's time off the processor to its stacks.
 *
 * The amount is exact: the wall clock less the thread's CPU clock. The looks decide where it goes.
 * One that finds the thread blocked claims the time since the last look for that stack. What no
 * look claims was spent waiting for a processor, and goes with the thread's next CPU sample. */
#include "statprof/wall/accounts.h"

#include <string.h>

#include "formats/schema.h"
#include "runtime/handler/definitions.h"
#include "runtime/handler/sample.h"
#include "runtime/handler/send.h"
#include "runtime/handler/wait.h"
#include "runtime/lock.h"
#include "runtime/process/tasks.h"
#include "statprof/cpu/handler/clock.h"
#include "statprof/wall/frame_pointer.h"
#include "statprof/wall/inspect.h"

static const uint64_t shortest_period_ns = NS_PER_MS;
/* A wait is sent in pieces of this length, so that idle threads cost the ring little. */
static const uint64_t longest_hold_ns = 20 * NS_PER_MS;
/* Time that no CPU sample has come for by then is reported without a stack. */
static const uint64_t longest_ready_ns = 250 * NS_PER_MS;
static const uint64_t longest_name_age_ns = 250 * NS_PER_MS;

/* The thread's latest blocked stack, and the time on it that is not yet sent. */
struct wait {
    bool is_known;
    bool is_current; /* at the last look */
    uint64_t cpu_ns; /* while the thread's clock stays at this, so does its stack */
    uint64_t root;
    struct stack stack;
    uint64_t held_ns;
};

struct account {
    _Atomic int claim;
    bool has_ended; /* without telling us, as the first thread does */
    uint64_t start_ns, start_cpu_ns;
    uint64_t look_ns, name_due_ns;
    uint64_t given_ns;
    uint64_t claimed_ns; /* by looks, and not yet given */
    struct wait wait;
    uint64_t frames[MAX_SENT_FRAMES];
};

/* One thread in one recording. */
struct subject {
    struct recording *recording;
    struct thread *thread;
    struct account *account;
};

struct thread_slot wall_slot = {.bytes = sizeof(struct account *), .survives_reuse = true};

static uint64_t unsampled_ns[RECORDING_SLOTS]; /* of stopped threads, too little to send yet */
static uint32_t unsampled_name;

uint64_t wall_period_ns(const struct recording *recording)
{
    uint64_t hz = recording->settings.hz ? recording->settings.hz : DEFAULT_HZ;
    return max_u64(NS_PER_SECOND / hz, shortest_period_ns);
}

/* One for each recording, or NULL. */
static struct account **accounts_of(const struct thread *thread)
{
    return thread_slot_of(thread, &wall_slot);
}

static struct subject subject_of(struct recording *recording, struct thread *thread)
{
    struct account *accounts = *accounts_of(thread);
    return (struct subject){recording, thread, accounts ? &accounts[recording->slot] : NULL};
}

static _Atomic uint64_t *ready_ns_of(const struct subject *subject)
{
    return &clock_of(subject->thread, subject->recording->slot)->ready_ns;
}

/* Without CPU samples, the running time is ours to account for too. */
static uint64_t owed_ns(const struct subject *subject, uint64_t now_ns, uint64_t cpu_ns)
{
    const struct account *account = subject->account;
    uint64_t run_ns = subject->recording->settings.hz ? excess(cpu_ns, account->start_cpu_ns) : 0;
    return excess(now_ns - account->start_ns, run_ns + account->given_ns);
}

static void send_unsampled(const struct subject *subject, uint64_t weight_ns)
{
    uint64_t frame = FRAME(FRAME_NAMED, unsampled_name);
    struct time_payload payload = {weight_ns};
    struct sample sample = {
        .type = MESSAGE_WALL, .thread = subject->thread, .payload = {&payload, sizeof payload}};
    struct stack stack = {.frames = &frame, .depth = 1, .labels = subject->thread->labels};
    sample_send(subject->recording, &sample, &stack, 0);
}

static void send_wait(const struct subject *subject)
{
    struct wait *wait = &subject->account->wait;
    struct time_payload payload = {wait->held_ns};
    struct sample sample = {.type = MESSAGE_WALL,
                            .thread = subject->thread,
                            .time_ns = subject->account->look_ns,
                            .payload = {&payload, sizeof payload},
                            .flags = SAMPLE_BLOCKED};
    if (wait->held_ns)
        sample_send(subject->recording, &sample, &wait->stack, wait->root);
    wait->held_ns = 0;
}

/* A thread reads its own name only when it runs. Most are named early, so look often at first. */
static void refresh_name(const struct subject *subject, uint64_t now_ns)
{
    struct account *account = subject->account;
    struct thread *thread = subject->thread;
    char name[TASK_NAME_SIZE];
    if (now_ns < account->name_due_ns || !task_read_name(thread->tid, name))
        return;
    account->name_due_ns = now_ns + min_u64(now_ns - account->start_ns, longest_name_age_ns);
    if (strncmp(name, thread->name, sizeof thread->name) == 0)
        return;
    memcpy(thread->name, name, sizeof thread->name);
    for (int slot = 0; slot < RECORDING_SLOTS; slot++)
        thread->in[slot].named_in = 0;
}

/* The stack is worthless if the thread has run since its clock was `cpu_ns`. */
static void capture_wait(const struct subject *subject, struct registers registers, uint64_t cpu_ns)
{
    struct account *account = subject->account;
    struct stack_bounds copy;
    if (!inspect_stack(subject->thread, registers.sp, &copy) ||
        thread_cpu_ns(subject->thread) != cpu_ns)
        return;
    uint32_t guessed = frame_pointer_recover(&registers, &copy);
    struct sample sample = {
        .type = MESSAGE_WALL, .thread = subject->thread, .registers = registers, .copy = &copy};
    struct wait wait = {.is_known = true, .is_current = true, .cpu_ns = cpu_ns};
    wait.root = sample_capture(subject->recording, &sample, &wait.stack);
    if (thread_cpu_ns(subject->thread) != cpu_ns)
        return;
    memcpy(account->frames, wait.stack.frames, wait.stack.depth * sizeof *account->frames);
    wait.stack.frames = account->frames;
    wait.stack.flags |= guessed;
    account->wait = wait;
}

static enum activity observe(const struct subject *subject, uint64_t cpu_ns)
{
    struct wait *wait = &subject->account->wait;
    if (wait->is_current && wait->cpu_ns == cpu_ns)
        return ACTIVITY_BLOCKED;
    send_wait(subject);
    wait->is_current = false;
    struct registers registers;
    enum activity activity = inspect_activity(subject->thread->tid, &registers);
    /* Held up in our own signal handler, on the stack of its next CPU sample. */
    if (activity == ACTIVITY_BLOCKED &&
        registers.sp - (uintptr_t)thread_memory(subject->thread) < sizeof(struct thread_memory))
        return ACTIVITY_RUNNING;
    if (activity == ACTIVITY_BLOCKED)
        capture_wait(subject, registers, cpu_ns);
    return activity;
}

static void give_to_wait(struct account *account, uint64_t amount_ns)
{
    account->claimed_ns = excess(account->claimed_ns, amount_ns);
    account->given_ns += amount_ns;
    account->wait.held_ns += amount_ns;
}

static void give_as_ready(const struct subject *subject, uint64_t amount_ns)
{
    subject->account->given_ns += amount_ns;
    if (atomic_fetch_add(ready_ns_of(subject), amount_ns) >= longest_ready_ns)
        send_unsampled(subject, atomic_exchange(ready_ns_of(subject), 0));
}

static void look(const struct subject *subject)
{
    struct account *account = subject->account;
    uint64_t now_ns = monotonic_ns();
    uint64_t cpu_ns = thread_cpu_ns(subject->thread);
    uint64_t owed = owed_ns(subject, now_ns, cpu_ns);
    if (!cpu_ns || account->has_ended)
        return;
    if (!sample_is_wanted(subject->recording, subject->thread)) {
        account->given_ns += owed;
        account->look_ns = now_ns;
        return;
    }
    refresh_name(subject, now_ns);
    enum activity activity = observe(subject, cpu_ns);
    account->has_ended = activity == ACTIVITY_ENDED;
    if (activity == ACTIVITY_BLOCKED)
        account->claimed_ns += now_ns - account->look_ns;
    account->look_ns = now_ns;
    if (account->wait.is_current)
        give_to_wait(account, min_u64(owed, account->claimed_ns));
    if (account->wait.held_ns >= longest_hold_ns)
        send_wait(subject);
    /* Short waits fall between looks, so leave some for the next look that finds one. */
    if (activity != ACTIVITY_BLOCKED)
        give_as_ready(subject,
                      excess(owed, account->claimed_ns + 2 * wall_period_ns(subject->recording)));
}

bool wall_look_at_threads(uint64_t monitor_cpu_ns)
{
    bool has_looked = false;
    EACH_RECORDING(recording) {
        if (!recording_enter(recording))
            continue;
        has_looked |= recording->settings.wall;
        recording_count(recording, COUNTER_MONITOR_CPU_NS, monitor_cpu_ns);
        EACH_THREAD(thread) {
            struct subject subject = subject_of(recording, thread);
            if (subject.account && claim_try(&subject.account->claim)) {
                look(&subject);
                subject.account->claim = CLAIM_OPEN;
            }
        }
        recording_leave(recording);
    }
    return has_looked;
}

/* The collector's markers are idle nearly always, and nobody is waiting for them then. */
void wall_open_account(struct recording *recording, struct thread *thread)
{
    ASSERT_AGENT_LOCKED();
    if (!recording->settings.wall || thread->is_gc_marker)
        return;
    if (!unsampled_name)
        unsampled_name = definitions_add_name("[unsampled time]", NULL, 0, ROLE_MARKER);
    if (!*accounts_of(thread))
        *accounts_of(thread) = agent_map(RECORDING_SLOTS * sizeof(struct account));
    struct account *account = subject_of(recording, thread).account;
    if (!account) {
        agent_warn("A thread's wall time is not sampled, for lack of memory; raise `ulimit -v`.");
        return;
    }
    if (account->claim != CLAIM_CLOSED)
        return;
    memset(account, 0, offsetof(struct account, frames));
    account->start_ns = account->look_ns = monotonic_ns();
    account->start_cpu_ns = thread_cpu_ns(thread);
    account->claim = CLAIM_OPEN;
}

/* Gives out what is owed since the last look. */
static void settle(const struct subject *subject)
{
    struct account *account = subject->account;
    uint64_t now_ns = monotonic_ns();
    uint64_t owed = owed_ns(subject, now_ns, thread_cpu_ns(subject->thread));
    uint64_t waited_ns = account->wait.is_current ? owed : min_u64(owed, account->claimed_ns);
    if (account->wait.is_current)
        account->look_ns = now_ns;
    if (account->wait.is_known)
        give_to_wait(account, waited_ns);
    *ready_ns_of(subject) += account->wait.is_known ? owed - waited_ns : owed;
}

void wall_close_account(struct recording *recording, struct thread *thread)
{
    ASSERT_AGENT_LOCKED();
    struct subject subject = subject_of(recording, thread);
    if (!subject.account || !claim_wait(&subject.account->claim))
        return;
    if (!subject.account->has_ended && thread_cpu_ns(thread))
        settle(&subject);
    send_wait(&subject);
    uint64_t *pool_ns = &unsampled_ns[recording->slot];
    *pool_ns += atomic_exchange(ready_ns_of(&subject), 0);
    if (*pool_ns >= wall_period_ns(recording)) {
        send_unsampled(&subject, *pool_ns);
        *pool_ns = 0;
    }
    subject.account->claim = CLAIM_CLOSED;
}

void wall_forget_parent(void)
{
    memset(unsampled_ns, 0, sizeof unsampled_ns);
    for (struct thread *thread = agent.threads; thread; thread = thread->next) {
        struct account *accounts = *accounts_of(thread);
        for (int slot = 0; accounts && slot < RECORDING_SLOTS; slot++)
            accounts[slot].claim = CLAIM_CLOSED;
    }
}
