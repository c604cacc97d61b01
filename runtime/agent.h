/* The agent: the part of rtprof inside the profiled program. A process has one, with up to two
 * recordings: rt-record's and the API's.
 *
 * Locks. One lock guards starting and stopping, the hooks and the list of threads. Every wait for
 * it is timed, since the host's own locks (the loader's, the collector's) come in any order. Code
 * under a handler/ folder never takes it.
 *
 * Memory. The collector scans stacks, and may scan our static data, so addresses of its objects are
 * kept only in memory from agent_map. */
#ifndef RUNTIME_AGENT_H
#define RUNTIME_AGENT_H

#include <pthread.h>
#include <sys/types.h>

#include "arch/arch.h"
#include "base/common.h"
#include "base/error.h"
#include "formats/settings.h"
#include "protocol/channel.h"
#include "protocol/messages.h"
#include "protocol/ring.h"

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
    uint32_t serial; /* differs for each ring that the process has had; 0 when closed */
    struct settings settings;
    char recorder[CHANNEL_NAME_SIZE];
    struct ring ring;
    bool is_running;                   /* between resume and pause */
    bool mutes_starter;                /* the thread that resumes it is not sampled at first */
    _Atomic uint32_t writers;          /* threads that are using the ring */
    _Atomic uint32_t definitions_sent; /* an offset into the log of definitions */
    _Atomic bool recorder_is_slow;     /* a wait for room timed out */
    uint64_t process_cpu_ns;           /* the process's clock when it was last counted */
    pid_t chosen_threads[MAX_CHOSEN_THREADS]; /* none means all */
    size_t chosen_thread_count;
};

struct agent {
    pthread_mutex_t lock;
    pid_t pid;
    /* Hooks then stay: removing the collector's needs its lock, which exit's caller may hold. */
    _Atomic bool is_exiting;
    struct recording recordings[RECORDING_SLOTS];
    /* Per slot, whether samples are wanted. The kernel zeroes this page in a child, so one made
     * without the fork handlers cannot write to its parent's ring. */
    _Atomic bool *accepting;
    struct thread *_Atomic threads;
    void *kept_for_host; /* the one word of our data that is always a root */
};

extern struct agent agent;

#define EACH_RECORDING(each)                                                                       \
    for (struct recording *each = agent.recordings; (each) < agent.recordings + RECORDING_SLOTS;   \
         (each)++)

/* A source of data. Each call is optional, and is made with the lock held. */
struct probe {
    /* The first recording starts, and the last one stops: add and remove hooks here. */
    void (*attach)(void);
    void (*detach)(void);
    /* After attach, and again whenever the host has loaded more code. */
    void (*modules_changed)(void);
    /* The recording accepts samples during both. */
    void (*start)(struct recording *recording);
    void (*stop)(struct recording *recording);
    /* For each thread in each running recording; not always called on that thread. */
    void (*thread_start)(struct recording *recording, struct thread *thread);
    void (*thread_stop)(struct recording *recording, struct thread *thread);
    /* In a forked child, before `start` is called again. There is no `stop` first. */
    void (*forked)(void);
    /* The process is about to exit. The lock is not held. */
    void (*exiting)(void);
    /* A module that the module map knew is gone. The lock may not be held. */
    void (*module_unloaded)(void);
};

/* agent/probes.c */
extern const struct probe *const probes[];
extern const size_t probe_count;

#define CALL_PROBES(event, ...)                                                                    \
    for (size_t probe_index = 0; probe_index < probe_count; probe_index++)                         \
        if (probes[probe_index] && probes[probe_index]->event)                                     \
    probes[probe_index]->event(__VA_ARGS__)

/* runtime/agent.c */
bool agent_lock(void);
bool agent_try_lock(void);
void agent_unlock(void);
bool agent_is_running(void);
/* Hooks modules that were loaded since the last call. Needs the lock. */
void agent_rescan(void);

/* Opening connects a ring to the recorder; samples flow between resume and pause. */
bool recording_open(struct recording *recording, const struct settings *settings,
                    const char *recorder, struct error *error);
bool recording_resume(struct recording *recording, struct error *error);
void recording_pause(struct recording *recording);
void recording_close(struct recording *recording);

/* runtime/plugins/load.c: loads the plugins that are due. Never under the agent's or the
 * collector's lock, since it enters the loader. */
void plugins_load(void);

/* runtime/process/connection.c */
bool connection_open(struct recording *recording, struct error *error);
void connection_close(struct recording *recording);

/* runtime/handler/recording.c: all signal-safe. */
static inline bool recording_accepts(const struct recording *recording)
{
    return agent.accepting &&
           atomic_load_explicit(&agent.accepting[recording->slot], memory_order_relaxed);
}

/* Keeps the ring mapped until recording_leave. False when the recording takes no samples. */
bool recording_enter(struct recording *recording);
void recording_leave(struct recording *recording);
/* These three need the recording entered. Sending puts new definitions first. With `may_wait`,
 * never in a handler or with the world stopped, a full ring gets a second to drain. */
bool recording_send(struct recording *recording, enum ring_priority priority, unsigned type,
                    const struct ring_part *parts, size_t part_count, bool may_wait);
void recording_count(struct recording *recording, enum counter counter, uint64_t amount);
void recording_set(struct recording *recording, enum counter counter, uint64_t value);
/* Sends a message that is not a sample, and counts it if it is lost. */
bool recording_note(struct recording *recording, unsigned type, const struct ring_part *parts,
                    size_t part_count, bool may_wait);
/* Puts a sentence in the report of every running recording. */
void agent_warn(const char *text);

/* Zeroed pages that cost nothing until touched, or NULL. */
void *agent_map(size_t size);

#endif
