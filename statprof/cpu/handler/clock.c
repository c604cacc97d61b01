#include "statprof/cpu/handler/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

struct thread_slot clock_slot = {.bytes = RECORDING_SLOTS * sizeof(struct thread_clock)};
struct process_clock process_clocks[RECORDING_SLOTS];

/* A short run needs every sample that it can get, and a service does not. */
static const struct {
    uint64_t from_cpu_ns, period_ns;
} slower_rates[] = {{5000 * NS_PER_MS, 10 * NS_PER_MS}, {2500 * NS_PER_MS, 4 * NS_PER_MS}};

uint64_t clock_wanted_period_ns(const struct recording *recording)
{
    uint64_t cpu_ns = recording->settings.slows_down ? process_clocks[recording->slot].cpu_ns : 0;
    for (size_t i = 0; i < COUNT_OF(slower_rates); i++)
        if (cpu_ns >= slower_rates[i].from_cpu_ns)
            return slower_rates[i].period_ns;
    return NS_PER_SECOND / recording->settings.hz;
}

void clock_schedule(struct thread_clock *clock, const struct recording *recording,
                    uint64_t delay_ns)
{
    uint64_t kernel_tick_ns = process_clocks[recording->slot].kernel_tick_ns;
    clock->period_ns = clock_wanted_period_ns(recording);
    clock->tick_ns = max_u64(clock->period_ns, kernel_tick_ns);
    /* To be fair to a thread that runs in short bursts, every tick that hits it must fire. */
    uint64_t interval_ns = clock->period_ns > kernel_tick_ns ? clock->period_ns : NS_PER_US;
    struct itimerspec schedule = {timespec_of(interval_ns),
                                  timespec_of(max_u64(delay_ns, NS_PER_US))};
    syscall(SYS_timer_settime, clock->timer, 0, &schedule, NULL);
}

struct clock_readings clock_read(pid_t tid, bool wants_system)
{
    struct clock_readings now = {.user_ns = clock_ns(thread_clock_id(tid, THREAD_TICKS_USER))};
    if (wants_system)
        now.system_ns = excess(clock_ns(thread_clock_id(tid, THREAD_TICKS_TOTAL)), now.user_ns);
    now.cpu_ns = clock_ns(thread_clock_id(tid, THREAD_CPU));
    return now;
}
