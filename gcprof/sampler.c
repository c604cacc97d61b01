#include "gcprof/sampler.h"

#include <errno.h>
#include <string.h>

#include "gcprof/collector.h"
#include "gcprof/live_set.h"
#include "runtime/handler/sample.h"

/* The collector's count must be about right if the process is killed between two collections. */
enum {
    BYTES_PER_PUBLISHING = 4096
};

_Atomic uint32_t sampler_configuration;
static _Atomic uint64_t interval_bytes;
static uint64_t seed;

void sampler_configure(const struct recording *stopping)
{
    static uint32_t changes;
    uint64_t smallest = UINT64_MAX;
    uint64_t chosen_seed = 0;
    EACH_RECORDING(recording) {
        if (recording == stopping || !recording->is_running || !recording->settings.alloc_interval)
            continue;
        smallest = min_u64(smallest, recording->settings.alloc_interval);
        chosen_seed = max_u64(chosen_seed, recording->settings.seed);
    }
    changes++;
    seed = mix_bits((chosen_seed ? chosen_seed : monotonic_ns()) ^ (uint64_t)changes << 40);
    interval_bytes = smallest;
    sampler_configuration = smallest == UINT64_MAX ? 0 : changes;
}

/* -ln(x / 2^64), to nine digits. The agent links only libc, so it has no log(). */
static double negative_log(uint64_t x)
{
    const double ln2 = 0.6931471805599453;
    int shift = __builtin_clzll(x);
    double mantissa = (double)(x << shift) * 0x1p-64;
    double z = (1 - mantissa) / (1 + mantissa);
    double sum = 0;
    for (int n = 17; n > 0; n -= 2)
        sum = sum * z * z + 1.0 / n;
    return shift * ln2 + 2 * z * sum;
}

void sampler_draw_gap(struct allocation_sampler *sampler)
{
    sampler->gap_bytes = 0;
    if (sampler->interval_bytes == 1)
        return;
    sampler->random_state += UINT64_C(0x9e3779b97f4a7c15);
    double gap =
        negative_log(mix_bits(sampler->random_state) | 1) * (double)sampler->interval_bytes;
    sampler->gap_bytes = gap < 0x1p62 ? (uint64_t)gap : UINT64_C(1) << 62;
}

struct thread *sampler_prepare_thread(void)
{
    uint32_t configuration = sampler_configuration;
    struct thread *thread = configuration ? thread_current() : NULL;
    if (!thread || thread->sampler.configuration == configuration)
        return thread;
    struct allocation_sampler *sampler = &thread->sampler;
    if (sampler->configuration)
        memset(sampler, 0, sizeof *sampler);
    sampler->configuration = configuration;
    sampler->interval_bytes = interval_bytes;
    sampler->random_state = mix_bits(seed + thread->serial);
    sampler_draw_gap(sampler);
    return thread;
}

static __attribute__((noinline)) void send_sample(struct thread *thread, void *object,
                                                  size_t size_bytes, const void *frame)
{
    struct allocation_payload payload = {(uintptr_t)object, size_bytes,
                                         thread->sampler.interval_bytes};
    struct sample sample = {.type = MESSAGE_ALLOCATION,
                            .thread = thread,
                            .payload = {&payload, sizeof payload},
                            .may_wait = payload.interval_bytes == 1,
                            .loss_counter = COUNTER_LOST_BYTES,
                            .weight = max_u64(size_bytes, payload.interval_bytes)};
    sample.object_type = plugins_object_type(thread, object, size_bytes);
    bool sent = false;
    EACH_RECORDING(recording)
        if (recording_accepts(recording) && recording->settings.alloc_interval)
            sent |= sample_record_above(recording, &sample, frame);
    if (sent)
        live_set_add(object, sample.may_wait);
    thread->sampler.unpublished_bytes += sample.weight;
    if (thread->sampler.unpublished_bytes >= BYTES_PER_PUBLISHING) {
        thread->sampler.unpublished_bytes = 0;
        collector_publish_totals();
    }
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
    send_sample(thread, object, size_bytes, frame);
    wipe_used_stack();
    errno = saved;
}
