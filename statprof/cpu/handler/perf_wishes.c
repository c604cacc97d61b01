#include "statprof/cpu/handler/perf_wishes.h"

#include <fcntl.h>

#include "runtime/handler/wait.h"

static const uint64_t patience_ns = 500 * NS_PER_MS;

static _Atomic bool has_ever_wished;
static THREAD_LOCAL int recorders_fd; /* of the latest signal that was ours */

/* A signal is lost when it is due while another clock's is being delivered. Periods that are
 * nearly equal, or multiples, would stay in that step for long; a slightly shorter one does not. */
static uint64_t period_out_of_step(uint64_t period_ns, uint64_t other_ns)
{
    uint64_t shorter_ns = min_u64(period_ns, other_ns);
    uint64_t longer_ns = max_u64(period_ns, other_ns);
    uint64_t drift_ns = min_u64(longer_ns % shorter_ns, shorter_ns - longer_ns % shorter_ns);
    if (drift_ns >= shorter_ns / 20)
        return period_ns;
    return period_ns - period_ns * shorter_ns / longer_ns / 10;
}

/* Signals are the main cost, so perf adds only what the ticks lack of the rate. */
static uint64_t perf_period_ns(const struct thread_clock *clock, const struct thread_clock *other)
{
    uint64_t period_ns = clock->period_ns * clock->tick_ns / (clock->tick_ns - clock->period_ns);
    period_ns =
        period_out_of_step(period_ns, other->perf.wish ? other->perf.period_ns : clock->tick_ns);
    return min_u64(period_ns, UINT32_MAX);
}

static void announce_change(const struct recording *recording)
{
    recording->ring.header->clocks.changes++;
    ring_doorbell(&recording->ring);
}

void perf_wish_make(struct recording *recording, struct thread *thread)
{
    struct clock_mailbox *mailbox = &recording->ring.header->clocks;
    struct thread_clock *clock = clock_of(thread, recording->slot);
    uint64_t period_ns = perf_period_ns(clock, clock_of(thread, !recording->slot));
    has_ever_wished = true;
    mailbox->ring_address = (uintptr_t)recording->ring.header;
    mailbox->parity = recording->slot;
    for (size_t i = 0; i < MAX_CLOCK_WISHES; i++) {
        uint64_t none = 0;
        if (!atomic_compare_exchange_strong(&mailbox->wishes[i], &none,
                                            CLOCK_WISH(thread->tid, period_ns)))
            continue;
        clock->perf =
            (struct perf_clock){.wish = &mailbox->wishes[i], .period_ns = period_ns, .stride = 1};
        announce_change(recording);
        return;
    }
    recording_count(recording, COUNTER_PERF_DENIED, 1);
}

void perf_wish_withdraw(struct recording *recording, struct thread_clock *clock)
{
    if (!clock->perf.wish)
        return;
    /* The recording may be over, and its ring about to go. */
    recording->writers++;
    if (recording->serial == clock->recording_serial) {
        *clock->perf.wish = 0;
        announce_change(recording);
    }
    recording_leave(recording);
    clock->perf = (struct perf_clock){0};
}

bool perf_wishes_await(struct recording *recording)
{
    const struct clock_mailbox *mailbox = &recording->ring.header->clocks;
    WAIT_WHILE(mailbox->changes_served != mailbox->changes, patience_ns)
        continue;
    return mailbox->changes_served == mailbox->changes;
}

/* The host may have a descriptor of that number, and may even have given it our signal. */
int perf_signal_sender(const siginfo_t *info)
{
    if (info->si_code != POLL_IN || !has_ever_wished ||
        ((!recorders_fd || info->si_fd != recorders_fd) &&
         fcntl(info->si_fd, F_GETSIG) == CLOCK_SIGNAL))
        return -1;
    recorders_fd = info->si_fd;
    return info->si_fd & 1;
}
