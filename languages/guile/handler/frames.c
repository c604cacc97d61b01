#include "languages/guile/handler/frames.h"

#include "languages/guile/handler/code.h"
#include "languages/guile/handler/inference.h"
#include "languages/guile/handler/naming.h"
#include "languages/guile/handler/stubs.h"
#include "languages/guile/handler/wiped.h"
#include "languages/guile/names.h"

enum {
    SLOTS = 2,                       /* that are read of each frame */
    MAX_STEPS = RTPROF_MAX_WALK / 4, /* a level of a Scheme recursion has no native frames */
    LONGEST_ROUND = 8,
    COPIED_WORDS = 512,
    ROOT_END_WORDS = 1 << 14,
    MAX_ATTEMPTS = 8,
    DOUBTED_FRAMES = 4,
    MAX_INFERRED_CALLERS = 3,
    KEPT_ROUNDS = 8,
    FEW_STEPS = 64,
};

typedef union scm_vm_stack_element element;

struct reader {
    struct guile_stack stack;
    struct page_check check;
    /* Another thread's stack is copied, a piece at a time. NULL for our own. */
    element *copy;
    const element *copied, *copied_end;
};

/* How a frame returns to its caller. */
struct link {
    uintptr_t ip;
    size_t distance; /* 0 when there is no frame there */
    /* Its first two slots, which the procedure may since have reused. */
    scm_t_bits procedure, argument;
};

/* A frame's first slots, and its link behind them. */
static const element *fetch(struct reader *reader, const element *slot)
{
    const size_t wanted = SLOTS + FRAME_WORDS;
    if (!reader->copy)
        return can_read(&reader->check, slot, wanted * sizeof *slot) ? slot : NULL;
    if (slot < reader->copied || slot + wanted > reader->copied_end) {
        size_t left = (size_t)(reader->stack.end - slot);
        size_t words = left < COPIED_WORDS ? left : COPIED_WORDS;
        reader->copied = reader->copied_end = slot;
        if (!rtprof_copy_memory(reader->copy, slot, words * sizeof *slot))
            return NULL;
        reader->copied_end = slot + words;
    }
    return reader->copy + (slot - reader->copied);
}

static inline struct link link_at(struct reader *reader, const element *fp)
{
    const struct guile_stack *stack = &reader->stack;
    if (fp < stack->bottom + SLOTS || stack->end - fp < FRAME_WORDS)
        return (struct link){0};
    const element *words = fp - SLOTS;
    if (reader->copy || stack->may_be_unmapped)
        words = fetch(reader, words);
    size_t distance = words ? words[SLOTS + FRAME_WORDS - 1].as_uint : 0;
    if (distance < FRAME_WORDS || distance > (size_t)(stack->end - fp))
        return (struct link){0};
    return (struct link){words[SLOTS + FRAME_WORDS - 2].as_uint, distance, words[1].as_bits,
                         words[0].as_bits};
}

/* The latest frames, as a round of a recursion that may repeat. */
struct round {
    uintptr_t first_ip;
    size_t length;
    struct link links[LONGEST_ROUND]; /* with only those slots that name the frame */
};

static inline bool repeats(struct link link, const struct link *earlier)
{
    return link.ip == earlier->ip && link.distance == earlier->distance &&
           (!earlier->procedure || link.procedure == earlier->procedure) &&
           (!earlier->argument || link.argument == earlier->argument);
}

/* Moves `*fp` past whole rounds like this one, and returns how many frames they have. */
static size_t pass_repeats(struct reader *reader, const element **fp, const struct round *round,
                           size_t limit)
{
    size_t passed = 0;
    for (const element *at = *fp; passed < limit; passed += round->length) {
        for (size_t i = 0; i < round->length; at += round->links[i++].distance) {
            if (!repeats(link_at(reader, at), &round->links[i]))
                return passed;
        }
        *fp = at;
    }
    return passed;
}

/* The same for frames that showed nothing new. The last few rounds stay, since other procedures'
 * frames of the evaluator may look just like those of the one that they called. */
static size_t pass_most_repeats(struct reader *reader, const element **fp,
                                const struct round *round, size_t limit)
{
    const element *start = *fp;
    size_t rounds = pass_repeats(reader, fp, round, limit) / round->length;
    size_t passed = rounds > KEPT_ROUNDS ? rounds - KEPT_ROUNDS : 0;
    *fp = passed ? start + (size_t)(*fp - start) / rounds * passed : start;
    return passed * round->length;
}

static void add_to_round(struct round *round, uintptr_t ip, struct link link)
{
    link.procedure = guile_is_evaluator(ip) ? link.procedure : 0;
    link.argument = annotation_in(link.argument) ? link.argument : 0;
    round->length %= LONGEST_ROUND;
    round->first_ip = round->length ? round->first_ip : ip;
    round->links[round->length++] = link;
}

/* Return addresses point behind the call, except the one that C code interrupted. */
static rtprof_frame frame_of(uintptr_t ip, bool is_return_address)
{
    if (is_return_address && !range_holds(guile.library, ip))
        ip--;
    return guile_frame_at(ip);
}

static struct calling_frame calling_frame_at(const struct reader *reader, const element *fp,
                                             uintptr_t ip)
{
    return (struct calling_frame){reader->stack.vm, (size_t)(reader->stack.top - fp), ip};
}

/* The closure of the frame at `fp`, by its caller's, which may have to be inferred in turn. */
static scm_t_bits infer_at(struct reader *reader, const element *fp, uintptr_t ip, struct link link,
                           int callers_left)
{
    if (!guile_is_evaluator(link.ip))
        return 0;
    fp += link.distance;
    struct link outer = link_at(reader, fp);
    scm_t_bits caller = outer.procedure == SCM_UNPACK(SCM_UNSPECIFIED)
                            ? wiped_closure(calling_frame_at(reader, fp, link.ip))
                            : outer.procedure;
    if (!claim_find(caller))
        caller = callers_left ? infer_at(reader, fp, link.ip, outer, callers_left - 1) : 0;
    return caller ? infer_closure(caller, link.ip, ip, !reader->copy) : 0;
}

/* An interpreted procedure is many frames of the evaluator, of which not all tell whose they are.
 * Only the first of a run is kept. Returns 0 for the others. */
static rtprof_frame interpreted_frame(const struct rtprof_walk *walk, struct reader *reader,
                                      const element *fp, uintptr_t ip, struct link link,
                                      uint32_t returns_to_c)
{
    struct owner *owner = link.procedure == SCM_UNPACK(SCM_UNSPECIFIED)
                              ? wiped_owner(calling_frame_at(reader, fp, ip))
                              : naming_owner_of(link.procedure, walk->is_own_thread);
    if (!owner)
        owner = naming_owner_of(infer_at(reader, fp, ip, link, MAX_INFERRED_CALLERS),
                                walk->is_own_thread);
    rtprof_frame frame = owner ? owner_frame(owner) : 0;
    bool goes_on = walk->count && walk->frames[walk->count - 1] == frame &&
                   walk->runners[walk->count - 1] == returns_to_c;
    return goes_on ? 0 : frame;
}

static uint32_t read_frames(struct rtprof_walk *walk, struct reader *reader,
                            struct guile_position at)
{
    uint32_t returns_to_c = 0;
    bool is_return_address = false;
    size_t steps = 0;
    struct round round;
    round.length = round.first_ip = 0;
    for (const element *fp = at.fp; fp != reader->stack.end; steps++) {
        rtprof_frame frame = frame_of(at.ip, is_return_address);
        struct link link = link_at(reader, fp);
        walk->is_capped = walk->count == walk->capacity || steps >= MAX_STEPS;
        walk->has_failed = !walk->is_capped && (frame == NOT_BYTECODE || !link.distance);
        if (walk->is_capped || walk->has_failed)
            break;
        if (frame == SHARED_STUB)
            frame = guile_shared_stub_frame(link.procedure, walk->is_own_thread);
        else if (is_return_address && annotation_in(link.argument))
            frame = annotation_in(link.argument);
        else if (guile_is_evaluator(at.ip))
            frame = interpreted_frame(walk, reader, fp, at.ip, link, returns_to_c);
        bool has_begun = fp != at.fp || !at.next_return || link.ip != at.next_return;
        if (has_begun && frame == RETURN_TO_C) {
            returns_to_c++;
        } else if (has_begun && frame) {
            walk->frames[walk->count] = frame;
            walk->runners[walk->count++] = returns_to_c;
        }
        bool will_fold = walk->count > walk->fold_from;
        if ((will_fold || (!frame && steps > FEW_STEPS)) && is_return_address &&
            frame != RETURN_TO_C)
            add_to_round(&round, at.ip, link);
        else
            round.length = 0;
        fp += link.distance;
        if (round.length && link.ip == round.first_ip) {
            steps += (will_fold ? pass_repeats : pass_most_repeats)(reader, &fp, &round,
                                                                    MAX_STEPS - steps);
            round.length = 0;
        }
        is_return_address = frame != RETURN_TO_C;
        at.ip = link.ip;
    }
    return returns_to_c;
}

/* Frames link only outwards. But any words that look like one will do as a start, if they lead to
 * the end. The first few may be left from calls that have returned. */
static uint32_t read_root_end(struct rtprof_walk *walk, struct reader *reader,
                              struct guile_position at)
{
    const element *end = reader->stack.end;
    if (end - (const element *)at.fp <= ROOT_END_WORDS)
        return read_frames(walk, reader, at);
    int attempts = 0;
    for (const element *start = end - ROOT_END_WORDS; start < end && attempts < MAX_ATTEMPTS;
         start++) {
        struct link link = link_at(reader, start);
        if (!link.distance || !guile_is_known_bytecode(link.ip))
            continue;
        const element *fp = start + link.distance;
        for (int i = 0; i < DOUBTED_FRAMES; i++, fp += link.distance)
            link = link_at(reader, fp);
        walk->count = 0;
        uint32_t returns_to_c = read_frames(walk, reader, (struct guile_position){fp, link.ip, 0});
        if (!walk->has_failed && !walk->is_capped) {
            walk->is_capped = true;
            return returns_to_c;
        }
        attempts++;
    }
    walk->has_failed = true;
    return 0;
}

typedef uint32_t reading(struct rtprof_walk *, struct reader *, struct guile_position);

/* Apart, because a thread's own walk may have little stack to run on. */
static __attribute__((noinline)) uint32_t read_copy(reading *read, struct rtprof_walk *walk,
                                                    const struct guile_stack *stack,
                                                    struct guile_position at)
{
    element copy[COPIED_WORDS] = {0};
    return read(walk, &(struct reader){.stack = *stack, .copy = copy}, at);
}

uint32_t guile_read_frames(struct rtprof_walk *walk, const struct guile_stack *stack,
                           struct guile_position at)
{
    return walk->is_own_thread ? read_frames(walk, &(struct reader){.stack = *stack}, at)
                               : read_copy(read_frames, walk, stack, at);
}

uint32_t guile_read_root_end(struct rtprof_walk *walk, const struct guile_stack *stack,
                             struct guile_position at)
{
    return walk->is_own_thread ? read_root_end(walk, &(struct reader){.stack = *stack}, at)
                               : read_copy(read_root_end, walk, stack, at);
}
