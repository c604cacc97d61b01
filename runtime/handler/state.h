/* The agent: the part of rtprof inside the profiled program. A process has one, with up to two
 * recordings: rt-record's and the API's.
 *
 * The collector scans stacks, and may scan our static data, so addresses of its objects are
 * kept only in memory from agent_map. */
#ifndef RUNTIME_HANDLER_STATE_H
#define RUNTIME_HANDLER_STATE_H

#include <pthread.h>
#include <sys/types.h>

#include "arch/arch.h"
#include "base/common.h"
#include "base/error.h"
#include "formats/settings.h"
#include "protocol/channel.h"
#include "protocol/handler/ring_write.h"
#include "protocol/messages.h"

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum {
    MAX_CHOSEN_THREADS = 64,
};

enum recording_slot {
    RECORDING_OUTER,
    RECORDING_API,
    RECORDING_SLOTS,
};

struct recording {
    enum recording_slot slot;
    _Atomic uint32_t serial; /* differs for each ring that the process has had; 0 when closed */
    struct settings settings;
    char recorder[CHANNEL_NAME_SIZE];
    struct ring ring;
    bool is_running;                   /* between resume and pause */
    bool is_starting;                  /* the threads that it meets were there before it */
    bool mutes_starter;                /* the thread that resumes it is not sampled at first */
    _Atomic uint32_t writers;          /* threads that are using the ring */
    _Atomic uint32_t definitions_sent; /* an offset into the log of definitions */
    _Atomic bool knows_log_is_full;
    _Atomic bool recorder_is_slow;            /* a wait for room timed out */
    bool recorder_is_gone;                    /* it must not be waited for */
    const char *skipped_calls;                /* in place of the variable, or NULL */
    uint64_t process_cpu_ns;                  /* the process's clock when it was last counted */
    pid_t chosen_threads[MAX_CHOSEN_THREADS]; /* none means all */
    size_t chosen_thread_count;
};

/* What the probe that counts calls asks of those that see allocation. */
enum meter {
    METER_BYTES = 1,
    METER_HEAP_PEAK = 2,
};

struct agent {
    pid_t pid;
    /* Hooks then stay: removing the collector's needs its lock, which exit's caller may hold. */
    _Atomic bool is_exiting;
    _Atomic uint32_t visitors; /* threads that rt-record has started from outside */
    _Atomic bool is_attached;  /* one of them has the outer recording */
    struct recording recordings[RECORDING_SLOTS];
    /* Per slot, whether samples are wanted. The kernel zeroes this page in a child, so one made
     * without the fork handlers cannot write to its parent's ring. */
    _Atomic bool *accepting;
    struct thread *_Atomic threads;
    _Atomic unsigned wanted_meters; /* a set of enum meter */
    void *kept_for_host;            /* the one word of our data that is always a root */
};

extern struct agent agent;

#define EACH_RECORDING(each)                                                                       \
    for (struct recording *each = agent.recordings; (each) < agent.recordings + RECORDING_SLOTS;   \
         (each)++)

/* Everything below is signal-safe. */

/* Also false once some thread has found that the recorder wants no more. */
static inline bool recording_accepts(const struct recording *recording)
{
    return agent.accepting &&
           atomic_load_explicit(&agent.accepting[recording->slot], memory_order_relaxed);
}

/* Asks the recorder's own flag, which is worth it before anything costly. */
bool recording_is_wanted(struct recording *recording);

static inline bool agent_counts_calls(void)
{
    EACH_RECORDING(recording)
        if (recording->settings.calls && recording_accepts(recording))
            return true;
    return false;
}

bool agent_is_running(void);

/* Keeps the ring mapped until recording_leave. False when the recording takes no samples. */
bool recording_enter(struct recording *recording);
void recording_leave(struct recording *recording);
/* These two need the recording entered. */
void recording_count(struct recording *recording, enum counter counter, uint64_t amount);
void recording_set(struct recording *recording, enum counter counter, uint64_t value);

/* Zeroed pages that cost nothing until touched, or NULL. */
void *agent_map(size_t size);

#endif
