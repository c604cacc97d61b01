#include "runtime/handler/state.h"

#include <sys/mman.h>

struct agent agent = {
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

bool agent_is_running(void)
{
    EACH_RECORDING(recording)
        if (recording->is_running && recording_accepts(recording))
            return true;
    return false;
}

bool recording_enter(struct recording *recording)
{
    if (!recording_accepts(recording))
        return false;
    atomic_fetch_add(&recording->writers, 1);
    if (atomic_load(&agent.accepting[recording->slot])) {
        if (!recording->ring.header->wants_no_more)
            return true;
        /* Whoever learns of a limit first ends the work of every probe. */
        agent.accepting[recording->slot] = false;
    }
    recording_leave(recording);
    return false;
}

bool recording_is_wanted(struct recording *recording)
{
    if (!recording_enter(recording))
        return false;
    recording_leave(recording);
    return true;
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
