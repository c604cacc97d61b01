/* What the agent keeps while it counts calls: one struct for each recording, and one for each
 * thread in each recording.
 *
 * Only a thread itself changes its counter. Others ask, by changing `wanted_epoch`, and it starts
 * afresh at its next call. Nothing on the path of a call takes a lock or uses malloc. */
#ifndef STATPROF_CALLS_STATE_H
#define STATPROF_CALLS_STATE_H

#include "include/rtprof.h"
#include "protocol/call_arena.h"
#include "runtime/handler/thread.h"
#include "statprof/calls/shadow_stack.h"

#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum {
    BASIC_METERS = COST_CPU_NS, /* those before it are always read */
    LEVEL_BITS = 7,
    SHORTCUT_BITS = 9,
    VERDICT_SLOTS = 1024,
    SKIP_LIST_BYTES = 4096,
    LISTENER_PROFILER = 1 << 29,
    LISTENER_HOST = 1 << 30, /* hooks of its own, to which ours pass each call on */
    OTHER_LISTENERS = LISTENER_PROFILER | LISTENER_HOST,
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
    uint32_t next_node; /* its index, and the level of its next call */
    uint32_t open_repeats;
    bool is_skipped;
};

/* The end of a chain of blocks. */
struct block_chain {
    struct call_block *last;
    uint32_t count;
};

/* How a native call from one place was last counted. It holds while the function is at
 * that level. */
struct shortcut {
    _Alignas(64) uintptr_t hook_address;
    uintptr_t return_address, function;
    uint64_t context; /* the thread's stamp plus the caller's node */
    struct shared_pair *pair;
    struct counted_function *counted;
    uint32_t node, next_node;
    int32_t position_offset; /* from the stack pointer, or from bp */
    bool is_from_bp, is_inlined;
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
    struct shortcut shortcuts[1 << SHORTCUT_BITS];
    _Atomic uintptr_t busy_sp; /* of the event that is being counted, or 0 */
    uint32_t serial;           /* of the thread that has this now */
    const struct meters *meters;
    /* While `generation` is current, only this counter listens, and it has no costly options. */
    _Atomic uint32_t generation;
    uint64_t stamp; /* its high half changes whenever `generation` is renewed */
    const bool *is_muted;
    const _Atomic bool *is_accepted;
    struct call_counter *sole_counter;
    struct call_counter counters[RECORDING_SLOTS];
};

/* The options of all recordings that count, and OTHER_LISTENERS. */
extern __attribute__((visibility("hidden"))) _Atomic unsigned call_listeners;
/* Changes when the host has loaded more code. */
extern __attribute__((visibility("hidden"))) _Atomic uint32_t call_code_epoch;
/* Changes after either of those. It is odd, so never 0. */
extern __attribute__((visibility("hidden"))) _Atomic uint32_t call_generation;
extern struct call_recording call_recordings[RECORDING_SLOTS];
extern struct thread_slot calls_slot;
/* The calling thread's, once it has taken the general path. */
extern THREAD_LOCAL struct call_thread *calls_self;

static inline struct call_thread *call_thread_of(const struct thread *thread)
{
    return thread ? *(struct call_thread **)thread_slot_of(thread, &calls_slot) : NULL;
}

static inline struct counted_function *function_of_node(const struct call_counter *counter,
                                                        uint32_t node)
{
    return (struct counted_function *)counter->functions.start + (node >> LEVEL_BITS);
}

static inline uint16_t level_of_node(uint32_t node)
{
    return node & ((1 << LEVEL_BITS) - 1);
}

/* That of a recursive call. */
static inline uint32_t node_after(uint32_t node)
{
    return node + (level_of_node(node) < MAX_CALL_LEVEL);
}

static inline void count_loss(const struct call_recording *shared, enum call_loss loss)
{
    atomic_fetch_add_explicit(&shared->arena->losses[loss], 1, memory_order_relaxed);
}

static inline void invalidate_shortcuts(void)
{
    call_generation += 2;
}

static inline struct shortcut *shortcut_for(struct call_thread *thread, uint32_t caller_node,
                                            const struct call_event *event)
{
    /* Two products, since the first need not wait for the caller's frame to be read. */
    uint32_t hash = (uint32_t)(event->hook_address + 8 * event->return_address) * 0x9e3779b1U +
                    caller_node * 0x3f3c20edU;
    return &thread->shortcuts[hash >> (32 - SHORTCUT_BITS)];
}

/* Adds an entry or an exit to the pair, at these readings of the first `meter_count` meters. */
ALWAYS_INLINE void book(struct shared_pair *pair, bool is_entry, const uint64_t *meters,
                        int meter_count)
{
    _Atomic uint64_t *events = is_entry ? &pair->twice_entries : &pair->twice_exits;
    uint64_t before = atomic_load_explicit(events, memory_order_relaxed);
    atomic_store_explicit(events, before + 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    for (int cost = 0; cost < meter_count; cost++) {
        pair->costs[cost] += is_entry ? -meters[cost] : meters[cost];
        /* Joined in vectors, the stores would stall the loads of the next event. */
        atomic_signal_fence(memory_order_seq_cst);
    }
    atomic_store_explicit(events, before + 2, memory_order_release);
}

#endif
