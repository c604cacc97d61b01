#include "statprof/calls/lanes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "protocol/sealed_memory.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/probe.h"
#include "runtime/handler/send.h"
#include "runtime/lock.h"
#include "statprof/calls/state.h"

enum {
    HANDOVER_TIMEOUT_MS = 2000
};

/* The kernel knows best, but virtual machines often keep a stable counter that it does not use. */
static bool tsc_is_stable(void)
{
    char name[32] = {0};
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                  O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!read(fd, name, sizeof name - 1);
        close(fd);
    }
    return strcmp(name, CYCLE_COUNTER_CLOCK_SOURCE "\n") == 0 ||
           (starts_with(name, "kvm-") && cycle_counter_is_invariant());
}

static bool map_arena(struct call_recording *shared, int fd)
{
    struct call_arena *arena =
        sealed_memory_map(fd, (size_t)MAX_BLOCKS * BLOCK_BYTES, shared->arena);
    if (!arena)
        return false;
    shared->arena = arena;
    arena->uses_tsc = shared->uses_tsc = tsc_is_stable();
    arena->origin = read_both_clocks(shared->uses_tsc);
    return true;
}

/* Waits for the answer, or a short-lived process could be forgotten before its arena arrives. A
 * recorder that is merely slow still finds the request. */
static bool hand_over(const struct call_recording *shared, int fd)
{
    struct reply reply;
    return channel_send(shared->recording->recorder, &(struct request){.type = REQUEST_CALL_ARENA},
                        &fd, 1, &reply, HANDOVER_TIMEOUT_MS) ||
           errno == ETIMEDOUT;
}

bool arena_open(struct call_recording *shared)
{
    ASSERT_AGENT_LOCKED();
    shared->block_count = (uint32_t)min_u64(MAX_BLOCKS, sealed_memory_limit() / BLOCK_BYTES);
    uint64_t size = (uint64_t)shared->block_count * BLOCK_BYTES;
    int fd = shared->block_count > FIRST_BLOCK ? sealed_memory_create("rtprof-calls", size) : -1;
    bool ok = fd >= 0 && map_arena(shared, fd) && hand_over(shared, fd);
    if (fd >= 0)
        close(fd);
    shared->serial = ok ? shared->recording->serial : 0;
    return ok;
}

/* 0 when the arena is full. */
static uint32_t claim_block(const struct call_recording *shared)
{
    _Atomic uint8_t *states = shared->arena->states;
    for (uint32_t index = FIRST_BLOCK; index < shared->block_count; index++) {
        _Atomic uint8_t *found =
            memchr((void *)&states[index], BLOCK_FREE, shared->block_count - index);
        uint8_t expected = BLOCK_FREE;
        if (!found)
            break;
        index = (uint32_t)(found - states);
        if (!atomic_compare_exchange_strong(found, &expected, BLOCK_CLAIMED))
            continue;
        uint32_t end = shared->arena->blocks_end;
        while (end <= index &&
               !atomic_compare_exchange_weak(&shared->arena->blocks_end, &end, index + 1))
            continue;
        return index;
    }
    return 0;
}

static bool extend_chain(const struct call_recording *shared, struct block_chain *chain,
                         _Atomic uint32_t *first)
{
    uint32_t index = claim_block(shared);
    if (!index)
        return false;
    *(chain->last ? &chain->last->next : first) = index;
    *chain = (struct block_chain){.last = arena_block(shared->arena, index)};
    return true;
}

static void tell_recorder(struct recording *recording, unsigned type, uint64_t word)
{
    if (!recording_enter(recording))
        return;
    recording_send(recording, RING_SAMPLE, type, &(struct ring_part){&word, sizeof word}, 1, true);
    recording_leave(recording);
}

void counter_end_lane(struct call_counter *counter)
{
    uint32_t block = atomic_exchange(&counter->lane_block, 0);
    counter->epoch = 0;
    if (!block || counter->arena_serial != counter->shared->serial)
        return;
    _Atomic uint8_t *state = &counter->shared->arena->states[block];
    if (*state == LANE_RUNNING)
        counter->lane->meters[COST_WALL_NS] = read_ticks(counter->uses_tsc);
    *state = LANE_ENDED;
}

static void forget_calls(struct call_counter *counter)
{
    wide_map_free(&counter->function_indexes);
    wide_map_free(&counter->pairs);
    wide_map_free(&counter->results);
    region_free(&counter->functions);
    counter->function_count = counter->awaited_count = 0;
    counter->pair_chain = counter->event_chain = (struct block_chain){0};
    counter->trace_is_over = false;
}

static bool begin_lane(struct call_counter *counter)
{
    const struct call_recording *shared = counter->shared;
    uint32_t block = shadow_stack_reset(&counter->stack) ? claim_block(shared) : 0;
    if (!block)
        return false;
    counter->options = shared->options;
    counter->uses_tsc = shared->uses_tsc;
    counter->arena_serial = shared->serial;
    counter->lane = &arena_block(shared->arena, block)->lane;
    counter->lane->tid = (uint32_t)thread_self->tid;
    shared->arena->states[block] = LANE_RUNNING;
    counter->lane_block = block;
    thread_send_name(shared->recording, thread_self);
    return true;
}

bool counter_restart(struct call_counter *counter)
{
    int saved = errno;
    uint32_t wanted = counter->wanted_epoch;
    counter_end_lane(counter);
    forget_calls(counter);
    /* A stop that came meanwhile may have found no lane to stop. */
    if (wanted && begin_lane(counter) && counter->wanted_epoch == wanted)
        counter->epoch = wanted;
    else
        counter_end_lane(counter);
    errno = saved;
    return counter->epoch != 0;
}

void counter_read_more_meters(struct call_counter *counter, const struct thread *thread)
{
    uint64_t *meters = counter->lane->meters;
    if (counter->options & RTPROF_CALLS_CPU)
        meters[COST_CPU_NS] = max_u64(meters[COST_CPU_NS], thread_cpu_ns(thread));
    if (counter->options & RTPROF_CALLS_MEMORY) {
        meters[COST_FREED_BYTES] = thread->meters.freed_bytes;
        struct heap_use use = {0};
        CALL_PROBES(measure_heap, &use);
        meters[COST_HEAP_BYTES] = use.bytes;
        meters[COST_PEAK_BYTES] = use.peak_bytes;
    }
}

void counter_stop(struct call_counter *counter, struct thread *thread)
{
    ASSERT_AGENT_LOCKED();
    uint32_t was_wanted = atomic_exchange(&counter->wanted_epoch, 0);
    uint32_t block = counter->lane_block;
    struct call_recording *shared = counter->shared;
    if (!was_wanted || !block || counter->arena_serial != shared->serial ||
        shared->arena->states[block] != LANE_RUNNING)
        return;
    counter->lane->meters[COST_WALL_NS] = read_ticks(counter->uses_tsc);
    counter->lane->meters[COST_ALLOCATED_BYTES] = thread->meters.allocated_bytes;
    counter_read_more_meters(counter, thread);
    uint8_t running = LANE_RUNNING;
    atomic_compare_exchange_strong(&shared->arena->states[block], &running, LANE_STOPPED);
    if (thread == thread_self && !call_thread_of(thread)->busy_sp)
        counter_end_lane(counter);
    thread_send_name(shared->recording, thread);
    tell_recorder(shared->recording, MESSAGE_LANE_STOPPED, block);
}

static uint32_t offset_of(const struct call_counter *counter, const struct shared_pair *pair)
{
    return (uint32_t)((const char *)pair - (const char *)counter->shared->arena);
}

struct shared_pair *counter_add_pair(struct call_counter *counter, uint32_t callee_node,
                                     const struct call_frame *frame, uintptr_t site)
{
    struct block_chain *chain = &counter->pair_chain;
    if ((!chain->last || chain->count == PAIRS_PER_BLOCK) &&
        !extend_chain(counter->shared, chain, &counter->lane->first_pairs))
        return NULL;
    struct shared_pair *pair = &chain->last->pairs[chain->count];
    if (!wide_map_put(&counter->pairs, (uint64_t)frame->node << 32 | callee_node, site,
                      (uintptr_t)pair))
        return NULL;
    pair->caller = function_of_node(counter, frame->node)->frame;
    pair->callee = function_of_node(counter, callee_node)->frame;
    pair->site = site ? site - 1 : 0;
    pair->caller_level = level_of_node(frame->node);
    pair->callee_level = level_of_node(callee_node);
    pair->is_inlined = site && site == frame->hook_address;
    chain->last->count = ++chain->count;
    int saved = errno;
    if (site)
        module_map_find(pair->site, &(struct code_module){0});
    tell_recorder(counter->shared->recording, MESSAGE_NEW_PAIR, offset_of(counter, pair));
    errno = saved;
    return pair;
}

/* Once a thread has missed an event it traces no more, so that what it did trace nests. */
void counter_trace(struct call_counter *counter, const struct shared_pair *pair,
                   enum trace_kind kind)
{
    struct block_chain *chain = &counter->event_chain;
    const struct call_recording *shared = counter->shared;
    if (!counter->trace_is_over && (!chain->last || chain->count == EVENTS_PER_BLOCK))
        counter->trace_is_over = shared->arena->trace_blocks++ >= MAX_TRACE_BLOCKS ||
                                 !extend_chain(shared, chain, &counter->lane->first_events);
    if (counter->trace_is_over) {
        count_loss(shared, LOSS_UNTRACED_EVENTS);
        return;
    }
    chain->last->events[chain->count++] =
        (struct shared_event){counter->lane->meters[COST_WALL_NS], offset_of(counter, pair), kind};
    atomic_store_explicit(&chain->last->count, chain->count, memory_order_release);
}
