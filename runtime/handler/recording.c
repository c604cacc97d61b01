/* Access to a recording's ring from any thread or handler, while another thread may stop it. */
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/agent.h"
#include "runtime/handler/definitions.h"

struct agent agent = {
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .recordings = {{.slot = RECORDING_OUTER}, {.slot = RECORDING_API}},
};

void *agent_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* One touched byte must not cost a huge page. */
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

bool recording_enter(struct recording *recording)
{
    if (!recording_accepts(recording))
        return false;
    atomic_fetch_add(&recording->writers, 1);
    if (atomic_load(&agent.accepting[recording->slot]) && !recording->ring.header->wants_no_more)
        return true;
    recording_leave(recording);
    return false;
}

void recording_leave(struct recording *recording)
{
    atomic_fetch_sub(&recording->writers, 1);
}

void recording_count(struct recording *recording, enum counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&recording->ring.header->counters[counter], amount,
                              memory_order_relaxed);
}

void recording_set(struct recording *recording, enum counter counter, uint64_t value)
{
    atomic_store_explicit(&recording->ring.header->counters[counter], value, memory_order_relaxed);
}

/* After one wait in vain there are no more until a message fits, so a dead recorder costs the host
 * one second in all. */
static bool wait_for_room(struct recording *recording, unsigned attempt)
{
    enum {
        PAUSE_NS = 100000,
        MAX_ATTEMPTS = 6000
    };
    if (attempt >= MAX_ATTEMPTS)
        recording->recorder_is_slow = true;
    if (recording->recorder_is_slow || !recording_accepts(recording))
        return false;
    /* Not nanosleep, which is a cancellation point. */
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    return true;
}

static bool is_half_full(const struct ring *ring)
{
    uint64_t tail = ring->header->tail;
    return ring->header->head - tail > ring->capacity / 2;
}

bool recording_send(struct recording *recording, enum ring_priority priority, unsigned type,
                    const struct ring_part *parts, size_t part_count, bool may_wait)
{
    unsigned attempt = 0;
    /* What can wait leaves room for the handlers' samples, which cannot. */
    while (may_wait && is_half_full(&recording->ring) && wait_for_room(recording, attempt))
        attempt++;
    while (!definitions_send(recording) ||
           !ring_write(&recording->ring, priority, type, parts, part_count))
        if (!may_wait || !wait_for_room(recording, attempt++))
            return false;
    if (priority == RING_SAMPLE && recording->recorder_is_slow && !is_half_full(&recording->ring))
        recording->recorder_is_slow = false;
    return true;
}

bool recording_note(struct recording *recording, unsigned type, const struct ring_part *parts,
                    size_t part_count, bool may_wait)
{
    if (!recording_enter(recording))
        return false;
    bool sent = recording_send(recording, RING_ESSENTIAL, type, parts, part_count, may_wait);
    if (!sent)
        recording_count(recording, COUNTER_LOST_NOTES, 1);
    recording_leave(recording);
    return sent;
}

void agent_warn(const char *text)
{
    EACH_RECORDING(recording)
        recording_note(recording, MESSAGE_WARNING, &(struct ring_part){text, strlen(text) + 1}, 1,
                       false);
}
