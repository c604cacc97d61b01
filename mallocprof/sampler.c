#include "mallocprof/sampler.h"

#include <errno.h>

#include "runtime/handler/sample.h"
#include "runtime/handler/send.h"
#include "runtime/process/threads.h"

struct thread_slot block_sampler_slot = {.bytes = sizeof(struct block_sampler)};

static struct recording *const outer = &agent.recordings[RECORDING_OUTER];

static bool is_exact(void)
{
    return outer->settings.alloc_interval == 1;
}

static void start_gaps(struct block_sampler *sampler, const struct thread *thread)
{
    /* Not the collector's seed, or the two samplers' errors would go together. */
    uint64_t seed = ~(outer->settings.seed ? outer->settings.seed : monotonic_ns());
    gaps_start(&sampler->gaps, outer->settings.alloc_interval, mix_bits(seed) + thread->serial);
    sampler->recording_serial = outer->serial;
}

static void send_sample(struct thread *thread, void *block, size_t size)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    struct allocation_payload payload = {(uintptr_t)block, size, outer->settings.alloc_interval};
    struct sample sample = {.type = MESSAGE_MALLOC,
                            .thread = thread,
                            .payload = {&payload, sizeof payload},
                            .may_wait = is_exact(),
                            .loss_counter = COUNTER_LOST_BYTES,
                            .weight = max_u64(size, payload.interval_bytes)};
    if (sample_record_here(outer, &sample) && !marks_set((uintptr_t)block) &&
        !atomic_flag_test_and_set(&warned))
        agent_warn(
            "Memory ran out for following malloc's blocks, so its live bytes are overstated.");
}

void *block_consider(void *block, size_t size)
{
    if (!recording_accepts(outer) || !outer->settings.malloc)
        return block;
    int saved = errno;
    struct thread *thread = thread_current();
    if (thread) {
        struct block_sampler *sampler = block_sampler_of(thread);
        if (sampler->recording_serial != outer->serial)
            start_gaps(sampler, thread);
        sampler->last_block = block;
        if (gaps_pass(&sampler->gaps, size) && !thread->own_work_top)
            send_sample(thread, block, size);
    }
    errno = saved;
    return block;
}

/* A mark that is left from the parent process, or an earlier recording, is of no block that the
 * recorder knows. */
void block_report_death(void *block, uint64_t time_ns)
{
    int saved = errno;
    struct malloc_death_message death = {(uintptr_t)block, time_ns};
    recording_note(outer, MESSAGE_MALLOC_DEATH, &(struct ring_part){&death, sizeof death}, 1,
                   is_exact());
    errno = saved;
}
