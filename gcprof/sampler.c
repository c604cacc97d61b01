#include "gcprof/sampler.h"

#include <errno.h>
#include <string.h>

#include "gcprof/binding/collector.h"
#include "gcprof/live_set.h"
#include "runtime/handler/sample.h"
#include "runtime/plugins/handler/object_types.h"
#include "runtime/process/threads.h"

struct thread_slot sampler_slot = {.bytes = sizeof(struct allocation_sampler)};
_Atomic uint32_t sampler_configuration;
static _Atomic uint64_t interval_bytes;
static uint64_t seed;

static bool takes_samples(const struct recording *recording)
{
    return recording_accepts(recording) && recording->settings.alloc_interval;
}

static bool is_wanted(void)
{
    EACH_RECORDING(recording)
        if (takes_samples(recording))
            return true;
    return false;
}

void sampler_configure(const struct recording *stopping)
{
    static uint32_t changes;
    ASSERT_AGENT_LOCKED();
    uint64_t smallest = UINT64_MAX;
    uint64_t chosen_seed = 0;
    EACH_RECORDING(recording) {
        if (recording == stopping || !takes_samples(recording))
            continue;
        smallest = min_u64(smallest, recording->settings.alloc_interval);
        chosen_seed = max_u64(chosen_seed, recording->settings.seed);
    }
    changes++;
    seed = mix_bits((chosen_seed ? chosen_seed : monotonic_ns()) ^ (uint64_t)changes << 40);
    interval_bytes = smallest;
    sampler_configuration = smallest == UINT64_MAX ? 0 : changes;
}

struct thread *sampler_prepare_thread(void)
{
    uint32_t configuration = sampler_configuration;
    struct thread *thread = configuration && is_wanted() ? thread_current() : NULL;
    if (!thread || sampler_of(thread)->configuration == configuration)
        return thread;
    struct allocation_sampler *sampler = sampler_of(thread);
    if (sampler->configuration)
        memset(sampler, 0, sizeof *sampler);
    sampler->configuration = configuration;
    gaps_start(&sampler->gaps, interval_bytes, seed + thread->serial);
    return thread;
}

static __attribute__((noinline)) void send_sample(struct thread *thread, void *object,
                                                  size_t size_bytes, const void *frame)
{
    struct allocation_sampler *sampler = sampler_of(thread);
    struct allocation_payload payload = {(uintptr_t)object, size_bytes,
                                         sampler->gaps.interval_bytes};
    struct sample sample = {.type = MESSAGE_ALLOCATION,
                            .thread = thread,
                            .payload = {&payload, sizeof payload},
                            .may_wait = payload.interval_bytes == 1,
                            .loss_counter = COUNTER_LOST_BYTES,
                            .weight = max_u64(size_bytes, payload.interval_bytes)};
    sample.object_type = plugins_object_type(thread, object, size_bytes);
    bool sent = false;
    EACH_RECORDING(recording)
        if (takes_samples(recording))
            sent |= sample_record_above(recording, &sample, frame);
    if (sent)
        live_set_add(object, sample.may_wait);
}

/* The collector would take a stale copy of the object's address for a reference. */
static __attribute__((noinline)) void wipe_used_stack(void)
{
    char used[1024];
    explicit_bzero(used, sizeof used);
}

void sampler_record(struct thread *thread, void *object, size_t size_bytes, const void *frame)
{
    int saved = errno;
    uintptr_t outer_work = own_work_begin(stack_pointer());
    sampler_of(thread)->last_sampled = (uintptr_t)object;
    send_sample(thread, object, size_bytes, frame);
    wipe_used_stack();
    own_work_end(outer_work);
    errno = saved;
}

void sampler_count_discarded(uint64_t bytes)
{
    EACH_RECORDING(recording) {
        if (recording_enter(recording)) {
            recording_count(recording, COUNTER_GC_DISCARDED_BYTES, bytes);
            recording_leave(recording);
        }
    }
}
