#include "statprof/calls/memo.h"

#include <string.h>

#include "statprof/calls/state.h"

enum {
    MAX_REMEMBERED = 1 << 18,
    MAX_AWAITED_PER_FRAME = 8 /* bounds a loop of tail calls */
};

struct awaited_call {
    struct shared_pair *pair;
    uint32_t frame, node;
    uint64_t arguments;
    uint64_t ticks, allocated_bytes; /* at its start */
    bool was_seen;
};

uint64_t rtprof_hash(uint64_t hash, const void *bytes, size_t size)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    hash = mix_bits(hash + odd) ^ size;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, min_u64(sizeof word, size - at));
        hash = mix_bits(hash + odd) ^ word;
    }
    return mix_bits(hash + odd);
}

static struct awaited_call *awaited_at(const struct call_counter *counter, uint32_t index)
{
    return (struct awaited_call *)counter->awaited.start + index;
}

/* NULL when none is awaited from `frame` inwards. */
static const struct awaited_call *pop_awaited(struct call_counter *counter, uint32_t frame)
{
    if (!counter->awaited_count || awaited_at(counter, counter->awaited_count - 1)->frame < frame)
        return NULL;
    const struct awaited_call *call = awaited_at(counter, --counter->awaited_count);
    function_of_node(counter, call->node)->open_repeats -= call->was_seen;
    return call;
}

void memo_abandon(struct call_counter *counter, uint32_t top)
{
    while (pop_awaited(counter, top + 1))
        continue;
}

void memo_note_arguments(struct call_counter *counter, uint64_t hash)
{
    const struct call_frame *frame = counter->stack.top;
    uint32_t top = shadow_depth(&counter->stack, frame);
    uint32_t count = counter->awaited_count;
    if (!frame->pair || (count >= MAX_AWAITED_PER_FRAME &&
                         awaited_at(counter, count - MAX_AWAITED_PER_FRAME)->frame == top))
        return;
    if (!region_reserve(&counter->awaited, (count + 1) * sizeof(struct awaited_call))) {
        count_loss(counter->shared, LOSS_UNREMEMBERED_CALLS);
        return;
    }
    bool was_seen = wide_map_get(&counter->results, frame->node >> LEVEL_BITS, hash) != 0;
    function_of_node(counter, frame->node)->open_repeats += was_seen;
    *awaited_at(counter, count) =
        (struct awaited_call){.pair = frame->pair,
                              .frame = top,
                              .node = frame->node,
                              .arguments = hash,
                              .ticks = read_ticks(counter->uses_tsc),
                              .allocated_bytes = thread_self->meters.allocated_bytes,
                              .was_seen = was_seen};
    counter->awaited_count++;
}

static void count_repeat(struct call_counter *counter, const struct awaited_call *call,
                         uint64_t ticks)
{
    uint64_t *figures = call->pair->memo;
    figures[MEMO_REPEATS]++;
    /* A cache would have answered the outer call, and this one is part of what that saves. */
    if (!call->was_seen || function_of_node(counter, call->node)->open_repeats)
        return;
    figures[MEMO_SAVED_NS] += excess(ticks, call->ticks);
    figures[MEMO_SAVED_BYTES] += thread_self->meters.allocated_bytes - call->allocated_bytes;
}

void memo_note_result(struct call_counter *counter, uint64_t hash)
{
    uint64_t ticks = read_ticks(counter->uses_tsc);
    uint64_t result = mix_bits(hash) | 1;
    uint32_t top = shadow_depth(&counter->stack, counter->stack.top);
    for (const struct awaited_call *call; (call = pop_awaited(counter, top));) {
        uint32_t function = call->node >> LEVEL_BITS;
        uint64_t earlier = wide_map_get(&counter->results, function, call->arguments);
        call->pair->memo[MEMO_CALLS]++;
        if (earlier == result)
            count_repeat(counter, call, ticks);
        else if (earlier)
            call->pair->memo[MEMO_CHANGES]++;
        else if (counter->results.count >= MAX_REMEMBERED ||
                 !wide_map_put(&counter->results, function, call->arguments, result))
            count_loss(counter->shared, LOSS_UNREMEMBERED_CALLS);
    }
}
