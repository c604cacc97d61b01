#include "recorder/features/call_arena.h"

#include <sys/mman.h>

#include "protocol/sealed_memory.h"
#include "recorder/image/frames.h"
#include "recorder/image/threads.h"

enum {
    MAX_READ_ATTEMPTS = 1000
};

/* Only a host that wrote over its figures passes this, and the reader would refuse the file. */
static const uint64_t largest_figure = UINT64_C(1) << 61;

/* A lane while it is read. */
struct lane_reading {
    struct arena_view *view;
    uint32_t block;
    const struct call_lane *lane;
    bool is_running;
};

struct arena_view *arena_view_open(struct image *image, int fd)
{
    uint32_t count = (uint32_t)min_u64(sealed_memory_size(fd) / BLOCK_BYTES, MAX_BLOCKS);
    struct arena_view *view = count > FIRST_BLOCK ? calloc(1, sizeof *view) : NULL;
    if (!view)
        return NULL;
    *view = (struct arena_view){.image = image,
                                .arena = sealed_memory_map(fd, (size_t)count * BLOCK_BYTES, NULL),
                                .block_count = count,
                                .blocks = calloc(count, sizeof *view->blocks)};
    if (!view->arena || !view->blocks) {
        arena_view_close(view);
        return NULL;
    }
    view->uses_tsc = view->arena->uses_tsc;
    view->origin = view->arena->origin;
    return view;
}

void arena_view_close(struct arena_view *view)
{
    for (uint32_t i = 0; view->blocks && i < view->block_count; i++)
        free(view->blocks[i].pairs.items);
    if (view->arena)
        munmap(view->arena, (size_t)view->block_count * BLOCK_BYTES);
    free(view->blocks);
    free(view);
}

static bool is_block(const struct arena_view *view, uint64_t index)
{
    return index >= FIRST_BLOCK && index < view->block_count;
}

/* The host may have scribbled a loop into a chain, hence the count of steps. */
#define EACH_BLOCK(index, view, first)                                                             \
    for (uint32_t index = (first), steps_ = 0; is_block(view, index) && steps_ < MAX_BLOCKS;       \
         (index) = arena_block((view)->arena, index)->next, steps_++)

static void name_pairs(struct arena_view *view, uint32_t index, uint64_t wanted)
{
    const struct call_block *block = arena_block(view->arena, index);
    struct block_view *named = &view->blocks[index];
    struct image *image = view->image;
    image->recorder->has_seen_calls |= block->count != 0;
    while (named->pairs.count < min_u64(wanted, min_u64(block->count, PAIRS_PER_BLOCK))) {
        const struct shared_pair *pair = &block->pairs[named->pairs.count];
        struct pair_view entry = {.caller = pair->caller ? image_place(image, pair->caller) : 0,
                                  .callee = image_place(image, pair->callee),
                                  .site = pair->site ? image_place(image, pair->site) : 0,
                                  .caller_level = min_u64(pair->caller_level, MAX_CALL_LEVEL),
                                  .callee_level = min_u64(pair->callee_level, MAX_CALL_LEVEL),
                                  .is_inlined = pair->is_inlined};
        if (!catalog_check(&image->recorder->catalog, ARRAY_PUSH(&named->pairs, entry)))
            return;
    }
}

static uint64_t index_in_block(uint64_t offset)
{
    return (offset % BLOCK_BYTES - offsetof(struct call_block, pairs)) / sizeof(struct shared_pair);
}

void arena_name_pair(struct arena_view *view, uint64_t offset)
{
    if (is_block(view, offset / BLOCK_BYTES))
        name_pairs(view, (uint32_t)(offset / BLOCK_BYTES), index_in_block(offset) + 1);
}

static uint64_t ticks_to_ns(const struct arena_view *view, uint64_t ticks)
{
    double ns = (double)ticks * view->ns_per_tick + 0.5;
    return ns < 0x1p62 ? (uint64_t)ns : 0;
}

/* A pair that never holds still belongs to a thread that stopped or died in the middle of a call.
 * Its count is one word and so can be trusted; its costs stay as they were last seen. */
static struct call_figures read_figures(const struct lane_reading *reading,
                                        const struct shared_pair *pair,
                                        const struct call_figures *written)
{
    struct call_figures now = {.calls = (pair->twice_entries + 1) / 2};
    memcpy(now.memo, pair->memo, sizeof now.memo);
    for (int attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
        uint64_t entries = pair->twice_entries, exits = pair->twice_exits;
        uint64_t open_calls = (entries - exits) / 2;
        uint64_t meters[COST_COUNT];
        memcpy(now.costs, pair->costs, sizeof now.costs);
        memcpy(meters, reading->lane->meters, sizeof meters);
        if (open_calls && reading->is_running)
            meters[COST_WALL_NS] = read_ticks(reading->view->uses_tsc);
        atomic_thread_fence(memory_order_seq_cst);
        if ((entries | exits) % 2 || entries != pair->twice_entries || exits != pair->twice_exits)
            continue;
        for (int cost = 0; cost < COST_COUNT; cost++)
            now.costs[cost] += open_calls * meters[cost];
        return now;
    }
    memcpy(now.costs, written->costs, sizeof now.costs);
    return now;
}

/* Advances `written`, and returns by how much. A reading in mid-change may seem to go back. */
static uint64_t take_growth(uint64_t *written, uint64_t now)
{
    uint64_t growth = now - *written <= largest_figure ? now - *written : 0;
    *written += growth;
    return growth;
}

static struct call_figures take_news(struct call_figures *written, const struct call_figures *now)
{
    struct call_figures news = {.calls = take_growth(&written->calls, now->calls)};
    uint64_t heap_change = now->costs[COST_HEAP_BYTES] - written->costs[COST_HEAP_BYTES];
    for (int cost = 0; cost < COST_COUNT; cost++)
        news.costs[cost] = take_growth(&written->costs[cost], now->costs[cost]);
    news.costs[COST_HEAP_BYTES] = (int64_t)heap_change > (int64_t)largest_figure ? 0 : heap_change;
    written->costs[COST_HEAP_BYTES] = now->costs[COST_HEAP_BYTES];
    for (int figure = 0; figure < MEMO_FIGURE_COUNT; figure++)
        news.memo[figure] = take_growth(&written->memo[figure], now->memo[figure]);
    return news;
}

/* 0 for a thread that is not wanted. */
static uint32_t thread_in_file(const struct lane_reading *reading)
{
    struct image *image = reading->view->image;
    struct image_thread *thread = image_thread(image, reading->lane->tid);
    return thread && thread->is_chosen ? image_thread_file_id(image, thread) : 0;
}

static uint32_t place_in_file(struct arena_view *view, uint32_t place)
{
    return place ? catalog_write_place(&view->image->recorder->catalog, place) : 0;
}

static void write_without_last_zeros(struct writer *writer, const uint64_t *figures, size_t count)
{
    while (count && !figures[count - 1])
        count--;
    write_array(writer, count);
    for (size_t i = 0; i < count; i++)
        msgpack_pack_int64(&writer->packer, (int64_t)figures[i]);
}

static void write_pair(const struct lane_reading *reading, const struct pair_view *pair,
                       struct call_figures news)
{
    struct arena_view *view = reading->view;
    struct writer *writer = &view->image->recorder->writer;
    uint32_t thread = thread_in_file(reading);
    if (!thread)
        return;
    const uint64_t fields[] = {thread,
                               place_in_file(view, pair->caller),
                               place_in_file(view, pair->callee),
                               pair->caller_level,
                               pair->callee_level,
                               place_in_file(view, pair->site),
                               pair->is_inlined,
                               news.calls};
    news.costs[COST_WALL_NS] = ticks_to_ns(view, news.costs[COST_WALL_NS]);
    news.memo[MEMO_SAVED_NS] = ticks_to_ns(view, news.memo[MEMO_SAVED_NS]);
    write_record(writer, RECORD_CALLS, COUNT_OF(fields) + 2);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        write_uint(writer, fields[i]);
    write_without_last_zeros(writer, news.costs, COST_COUNT);
    write_without_last_zeros(writer, news.memo, MEMO_FIGURE_COUNT);
}

static void read_pairs(const struct lane_reading *reading, uint32_t index)
{
    const struct shared_pair *shared = arena_block(reading->view->arena, index)->pairs;
    ARRAY_EACH(pair, &reading->view->blocks[index].pairs) {
        struct call_figures now = read_figures(reading, shared++, &pair->written);
        struct call_figures news = take_news(&pair->written, &now);
        if (memcmp(&news, &(struct call_figures){0}, sizeof news) != 0)
            write_pair(reading, pair, news);
    }
}

static const struct pair_view *pair_at(const struct arena_view *view, uint64_t offset)
{
    const struct block_view *block =
        is_block(view, offset / BLOCK_BYTES) ? &view->blocks[offset / BLOCK_BYTES] : NULL;
    return block && index_in_block(offset) < block->pairs.count
               ? &block->pairs.items[index_in_block(offset)]
               : NULL;
}

/* Advances the cursor's time, which never goes back, to the event's. Returns the time since
 * `previous_ns`. */
static uint64_t advance_time(const struct arena_view *view, struct block_view *cursor,
                             uint64_t ticks, uint64_t previous_ns)
{
    uint64_t ns = view->origin.ns + ticks_to_ns(view, excess(ticks, view->origin.ticks));
    cursor->event_ns = max_u64(max_u64(min_u64(ns, largest_figure), cursor->event_ns), previous_ns);
    return cursor->event_ns - previous_ns;
}

static void write_events(struct writer *writer, uint32_t thread, const uint64_t *words,
                         size_t count)
{
    write_record(writer, RECORD_CALL_TRACE, 2);
    write_uint(writer, thread);
    write_array(writer, count);
    for (size_t i = 0; i < count; i++)
        write_uint(writer, words[i]);
}

/* Writes the block's new events, up to the first whose pair has no name yet. */
static void read_events(const struct lane_reading *reading, struct block_view *cursor)
{
    struct arena_view *view = reading->view;
    struct writer *writer = &view->image->recorder->writer;
    const struct call_block *block = arena_block(view->arena, cursor->event_block);
    uint32_t end = (uint32_t)min_u64(block->count, EVENTS_PER_BLOCK);
    uint32_t thread = cursor->event_index < end ? thread_in_file(reading) : 0;
    uint64_t words[2 * (EVENTS_PER_BLOCK + 1)];
    size_t count = 0;
    for (uint64_t previous_ns = writer->start_ns; thread && cursor->event_index < end;) {
        struct shared_event event = block->events[cursor->event_index];
        const struct pair_view *pair = pair_at(view, event.pair);
        if (!pair || event.kind >= TRACE_KIND_COUNT)
            break;
        bool is_first = !cursor->event_ns;
        words[count++] = advance_time(view, cursor, event.ticks, previous_ns);
        /* The thread may have left calls open when it last stopped; a word of 0 ends them. */
        if (is_first) {
            words[count++] = 0; /* in the place of a location */
            words[count++] = 0; /* no time has passed since */
        }
        words[count++] =
            (uint64_t)place_in_file(view, pair->callee) * TRACE_KIND_COUNT + event.kind;
        previous_ns = cursor->event_ns;
        cursor->event_index++;
    }
    if (count)
        write_events(writer, thread, words, count);
}

static void read_trace(const struct lane_reading *reading)
{
    struct block_view *cursor = &reading->view->blocks[reading->block];
    EACH_BLOCK(index, reading->view,
               cursor->event_block ? cursor->event_block : reading->lane->first_events)
    {
        if (index != cursor->event_block)
            cursor->event_index = 0;
        cursor->event_block = index;
        read_events(reading, cursor);
        if (cursor->event_index < EVENTS_PER_BLOCK)
            break;
    }
}

/* A lane has no next block, so it is a chain of one. */
static void free_chain(struct arena_view *view, uint32_t index)
{
    while (is_block(view, index) && view->arena->states[index] != BLOCK_FREE) {
        struct call_block *block = arena_block(view->arena, index);
        uint32_t next = block->next;
        memset(block, 0, sizeof *block);
        ARRAY_FREE(&view->blocks[index].pairs);
        view->blocks[index] = (struct block_view){0};
        view->arena->states[index] = BLOCK_FREE;
        index = next;
    }
}

static void calibrate(struct arena_view *view)
{
    struct clock_reading now = read_both_clocks(view->uses_tsc);
    view->ns_per_tick =
        view->uses_tsc && now.ticks > view->origin.ticks
            ? (double)excess(now.ns, view->origin.ns) / (double)(now.ticks - view->origin.ticks)
            : 1;
}

void arena_read_lane(struct arena_view *view, uint64_t lane, bool is_final)
{
    unsigned state = is_block(view, lane) ? view->arena->states[lane] : BLOCK_FREE;
    if (state < LANE_RUNNING)
        return;
    struct lane_reading reading = {view, (uint32_t)lane,
                                   &arena_block(view->arena, (uint32_t)lane)->lane,
                                   state == LANE_RUNNING};
    calibrate(view);
    EACH_BLOCK(index, view, reading.lane->first_pairs)
    {
        if (is_final)
            name_pairs(view, index, PAIRS_PER_BLOCK);
        read_pairs(&reading, index);
    }
    read_trace(&reading);
    if (state != LANE_ENDED || !is_final)
        return;
    free_chain(view, reading.lane->first_pairs);
    free_chain(view, reading.lane->first_events);
    free_chain(view, reading.block);
}

void arena_write_losses(struct arena_view *view)
{
    uint64_t fields[1 + LOSS_COUNT];
    uint64_t any = 0;
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        any |= fields[1 + loss] =
            take_growth(&view->losses_written[loss], view->arena->losses[loss]);
    if (!any)
        return;
    fields[0] = image_file_id(view->image);
    write_numbers(&view->image->recorder->writer, RECORD_CALL_LOSSES, fields, COUNT_OF(fields));
}
