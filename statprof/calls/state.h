/* What the agent keeps while it counts calls: one struct for each recording, and one for each
 * thread in each recording.
 *
 * Only a thread itself changes its counter. Others ask, by changing `wanted_epoch`, and it starts
 * afresh at its next call. Nothing on the path of a call takes a lock or uses malloc. */
#ifndef STATPROF_CALLS_STATE_H
#define STATPROF_CALLS_STATE_H

#include "runtime/rtprof.h"
#include "runtime/thread.h"
#include "statprof/calls/arena.h"
#include "statprof/calls/shadow_stack.h"

enum {
    LEVEL_BITS = 7,
    VERDICT_SLOTS = 1024,
    SKIP_LIST_BYTES = 4096,
    LISTENER_PROFILER = 1 << 30,
};

_Static_assert(MAX_CALL_LEVEL < 1 << LEVEL_BITS, "a node has room for its level");

struct callee {
    struct rtprof_callee public;
    uint32_t name; /* for FRAME_NAMED */
};

struct call_recording {
    struct recording *recording;
    /* Its address never changes, so a thread that is late cannot fault. */
    struct call_arena *arena;
    uint32_t block_count;
    uint32_t serial;  /* of the recording that the arena belongs to */
    unsigned options; /* a set of enum rtprof_calls; 0 when it does not count */
    bool uses_tsc;
    _Atomic bool cannot_name;
    char skipped_names[SKIP_LIST_BYTES];
    /* Native functions that were looked up in that list: the address, and a bit for the answer. */
    _Atomic uint64_t verdicts[VERDICT_SLOTS];
};

struct counted_function {
    uint64_t frame;
    uint64_t module; /* tells apart libraries that were loaded at one address */
    uint32_t code_epoch;
    uint32_t open_calls;
    uint32_t open_repeats;
    bool is_skipped;
};

/* The end of a chain of blocks. */
struct block_chain {
    struct call_block *last;
    uint32_t count;
};

struct call_counter {
    _Atomic uint32_t wanted_epoch; /* 0 when the thread is not to count */
    uint32_t epoch;
    unsigned options;
    bool uses_tsc;
    struct call_recording *shared;
    struct call_lane *lane;
    _Atomic uint32_t lane_block;
    uint32_t arena_serial;
    struct shadow_stack stack;
    /* A node is a function's index and its level. Node 0 is the root. */
    struct wide_map function_indexes;
    struct wide_map pairs; /* by nodes and call site */
    struct region functions;
    uint32_t function_count;
    struct block_chain pair_chain, event_chain;
    bool trace_is_over;
    struct wide_map results; /* by function and arguments */
    struct region awaited;   /* calls whose arguments are known, and not yet their results */
    uint32_t awaited_count;
};

struct call_thread {
    _Atomic uintptr_t busy_sp; /* of the event that is being counted, or 0 */
    uint32_t serial;           /* of the thread that has this now */
    uint64_t allocated_bytes, freed_bytes;
    uintptr_t last_object; /* the collector's functions nest; this tells the outer hook */
    struct call_counter counters[RECORDING_SLOTS];
};

/* The options of all recordings that count, and LISTENER_PROFILER. */
extern __attribute__((visibility("hidden"))) _Atomic unsigned call_listeners;
/* Changes when the host has loaded more code. */
extern __attribute__((visibility("hidden"))) _Atomic uint32_t call_code_epoch;
extern struct call_recording call_recordings[RECORDING_SLOTS];

static inline struct call_thread *call_thread_of(const struct thread *thread)
{
    return thread ? thread->extensions[EXTENSION_CALLS] : NULL;
}

static inline struct counted_function *function_of_node(const struct call_counter *counter,
                                                        uint32_t node)
{
    return (struct counted_function *)counter->functions.start + (node >> LEVEL_BITS);
}

static inline void count_loss(const struct call_recording *shared, enum call_loss loss,
                              uint64_t amount)
{
    atomic_fetch_add_explicit(&shared->arena->losses[loss], amount, memory_order_relaxed);
}

/* lanes.c: the arena from the agent's side. */
/* Needs the agent's lock. */
bool arena_open(struct call_recording *shared);
/* Makes the calling thread's counter follow `wanted_epoch`. False when it cannot count. */
bool counter_restart(struct call_counter *counter);
/* Freezes the lane at this moment. Needs the agent's lock. */
void counter_stop(struct call_counter *counter, struct thread *thread);
/* NULL when there is no room. */
struct shared_pair *counter_add_pair(struct call_counter *counter, uint32_t callee_node,
                                     const struct call_frame *frame, uintptr_t site);
void counter_trace(struct call_counter *counter, const struct shared_pair *pair,
                   enum trace_kind kind);
/* Reads the meters that are options. */
void counter_read_more_meters(struct call_counter *counter, const struct thread *thread);

/* callees.c */
/* The index of a function that is new to the counter, or may have been replaced. 0 on failure. */
uint32_t counter_meet_function(struct call_counter *counter, const struct call_frame *frame);
/* These two need the agent's lock. The first is false when the list is too long. */
bool skip_list_set(const char *names);
void skip_list_apply(struct call_recording *shared);

/* memo.c */
void memo_note_arguments(struct call_counter *counter, uint64_t hash);
void memo_note_result(struct call_counter *counter, uint64_t hash);
/* Gives up on the results of frames above `top`. */
void memo_abandon(struct call_counter *counter, uint32_t top);

/* bytes.c */
void call_bytes_attach(void);
/* Needs no lock. Returns the heap's use, and brings its peak up to date. */
uint64_t heap_use_bytes(uint64_t *peak_bytes);

/* own_profiler.c */
void profiler_tell(struct call_event event);

/* events.c */
void call_hooks_attach(void);

#endif
