/* The shared memory in which threads count calls and the recorder reads them. Counts are never
 * sent, so they survive a crash, an exec and threads that outlive the recording.
 *
 * The arena is a header and an array of blocks. Each thread claims a lane, from which hang a chain
 * of blocks of pairs and a chain of blocks of trace events, and is their only writer. The recorder
 * frees them once the lane has ended. It trusts nothing that it reads here. */
#ifndef PROTOCOL_CALL_ARENA_H
#define PROTOCOL_CALL_ARENA_H

#include <stdatomic.h>
#include <stdbool.h>

#include "arch/arch.h"
#include "base/common.h"
#include "formats/call_records.h"
#include "protocol/messages.h"

enum {
    BLOCK_BYTES = 4096,
    MAX_BLOCKS = 32768,
    MAX_TRACE_BLOCKS = 8192,
    PAIRS_PER_BLOCK = 30,
    EVENTS_PER_BLOCK = 255,
    FIRST_BLOCK = 9, /* the header takes those before it */
};

/* Each carries one word. They only say when to look, so losing one loses no counts. */
enum {
    MESSAGE_NEW_PAIR = MESSAGES_OF_CALLS, /* its offset; name it before its code is unloaded */
    MESSAGE_LANE_STOPPED,                 /* its block; read it before its thread is forgotten */
};

/* On the recorder's socket, numbered clear of enum request_type. Both are answered. */
enum {
    REQUEST_CALL_ARENA = MESSAGES_OF_CALLS, /* carries the arena */
    REQUEST_FUNCTION_NAME, /* of the address in values[0]; the reply's text has it */
};

enum block_state {
    BLOCK_FREE,
    BLOCK_CLAIMED,
    LANE_RUNNING,
    LANE_STOPPED, /* by another thread, so its own may be in the middle of a last call */
    LANE_ENDED,
};

struct clock_reading {
    uint64_t ticks, ns;
};

struct call_arena {
    struct clock_reading origin;
    uint32_t uses_tsc;
    _Atomic uint32_t blocks_end; /* none from here on was ever claimed */
    _Atomic uint32_t trace_blocks;
    _Atomic uint64_t losses[LOSS_COUNT];
    _Atomic uint8_t states[MAX_BLOCKS];
};

/* Meters are running totals of the thread, by enum call_cost, with wall time in ticks. */
struct call_lane {
    uint32_t tid;
    _Atomic uint32_t first_pairs, first_events;
    uint64_t meters[COST_COUNT]; /* at the latest event, or at the stop */
};

/* An entry subtracts the meters from `costs` and an exit adds them. So the true cost, with the
 * calls that are still open, is `costs` plus their number times the meters. */
struct shared_pair {
    uint64_t caller, callee, site; /* frames; caller 0 is the root */
    uint16_t caller_level, callee_level;
    uint32_t is_inlined;
    /* Each rises before its event changes `costs`, and again after: it is odd meanwhile. */
    _Atomic uint64_t twice_entries, twice_exits;
    uint64_t costs[COST_COUNT];
    uint64_t memo[MEMO_FIGURE_COUNT];
};

struct shared_event {
    uint64_t ticks;
    uint32_t pair; /* its offset in the arena */
    uint32_t kind; /* enum trace_kind */
};

struct call_block {
    _Atomic uint32_t next, count;
    union {
        struct call_lane lane;
        struct shared_pair pairs[PAIRS_PER_BLOCK];
        struct shared_event events[EVENTS_PER_BLOCK];
    };
};

_Static_assert(sizeof(struct call_block) <= BLOCK_BYTES, "a block fits its page");
_Static_assert(sizeof(struct call_arena) <= FIRST_BLOCK * BLOCK_BYTES, "the header fits");

static inline struct call_block *arena_block(struct call_arena *arena, uint32_t index)
{
    return (struct call_block *)((char *)arena + (uint64_t)index * BLOCK_BYTES);
}

static inline uint64_t read_ticks(bool uses_tsc)
{
    return uses_tsc ? cycle_counter() : monotonic_ns();
}

/* Both clocks at one moment: the tightest of a few tries, since any may be interrupted. */
static inline struct clock_reading read_both_clocks(bool uses_tsc)
{
    struct clock_reading best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t before = read_ticks(uses_tsc);
        uint64_t ns = monotonic_ns();
        uint64_t gap = read_ticks(uses_tsc) - before;
        if (gap < best_gap)
            best = (struct clock_reading){before + gap / 2, ns};
        best_gap = min_u64(gap, best_gap);
    }
    return best;
}

#endif
