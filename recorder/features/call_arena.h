/* The recorder's view of a process's arena of calls (protocol/call_arena.h). It remembers what it
 * has written of each count, and writes only the growth, so every file holds its own stretch. */
#ifndef RECORDER_FEATURES_CALL_ARENA_H
#define RECORDER_FEATURES_CALL_ARENA_H

#include "protocol/call_arena.h"
#include "recorder/image/image.h"

/* Times are in ticks. */
struct call_figures {
    uint64_t calls;
    uint64_t costs[COST_COUNT];
    uint64_t memo[MEMO_FIGURE_COUNT];
};

struct pair_view {
    uint32_t caller, callee, site; /* places */
    uint16_t caller_level, callee_level;
    bool is_inlined;
    struct call_figures written;
};

struct block_view {
    ARRAY(struct pair_view) pairs; /* those that have their names */
    /* For a lane: how far its trace has been read. */
    uint32_t event_block, event_index;
    uint64_t event_ns;
};

struct arena_view {
    struct image *image;
    struct call_arena *arena;
    uint32_t block_count;
    struct block_view *blocks;
    bool uses_tsc;
    bool is_over; /* the recording's limit was reached */
    struct clock_reading origin;
    double ns_per_tick;
    uint64_t read_ns; /* when all lanes were last read */
    uint64_t losses_written[LOSS_COUNT];
};

/* NULL unless `fd` is a sealed arena. Does not keep `fd`. */
struct arena_view *arena_view_open(struct image *image, int fd);
void arena_view_close(struct arena_view *view);

/* Names the pair at this offset, and those before it in its block. */
void arena_name_pair(struct arena_view *view, uint64_t offset);
/* Writes what is new in one lane, and frees it if it has ended. Pairs without names wait, unless
 * `is_final` says that the ring has delivered all their definitions. */
void arena_read_lane(struct arena_view *view, uint64_t lane, bool is_final);
void arena_write_losses(struct arena_view *view);

#endif
