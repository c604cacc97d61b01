/* The one recording path: unwind, cut, add the language's frames, write to the
 * ring. Signal-safe. */
#ifndef RUNTIME_HANDLER_SAMPLE_H
#define RUNTIME_HANDLER_SAMPLE_H

#include "runtime/handler/unwind/unwind.h"

enum {
    MAX_SENT_FRAMES = MAX_DEPTH + 1 /* with the marker of a cut */
};

struct sample {
    unsigned type; /* enum message_type */
    struct thread *thread;
    struct thread *helper; /* the thread that did the work on `thread`'s behalf, or NULL */
    struct registers registers;
    struct stack_bounds *copy; /* a copy of the thread's stack to unwind instead, or NULL */
    uint64_t time_ns;          /* of a sample that is sent after it was taken; else 0 */
    struct ring_part payload;
    uint32_t flags;
    uint32_t object_type;
    bool in_handler;
    bool is_nested; /* in another one outside a handler, by a signal handler of the host's */
    bool may_wait;
    bool is_essential; /* rare, and worth the room that is kept for definitions */
    /* What to add to which counter if the sample is lost; nothing when the weight is 0. */
    enum counter loss_counter;
    uint64_t weight;
};

/* Both steps below. Returns whether the sample reached the ring. */
bool sample_record(struct recording *recording, const struct sample *sample);
/* The same for the calling thread, outside a handler. Fills in the registers. `frame` is
 * __builtin_frame_address(0) of a running function of ours: the further out, the less to unwind. */
bool sample_record_above(struct recording *recording, struct sample *sample, const void *frame);

/* `sample` must be the caller's own variable, which keeps this from being a tail call. */
#define sample_record_here(recording, sample)                                                      \
    sample_record_above(recording, sample, __builtin_frame_address(0))
/* A sample whose whole stack is one marker. */
bool sample_record_marker(struct recording *recording, const struct sample *sample,
                          enum frame_marker marker);

/* Captures into the calling thread's buffers. `sample->thread` may be another thread, as long as it
 * is not running. Returns the root frame for sample_send. */
uint64_t sample_capture(struct recording *recording, const struct sample *sample,
                        struct stack *stack);
bool sample_send(struct recording *recording, const struct sample *sample,
                 const struct stack *stack, uint64_t root);

/* Whether the recording takes samples of this thread just now. */
bool sample_is_wanted(const struct recording *recording, const struct thread *thread);

#endif
