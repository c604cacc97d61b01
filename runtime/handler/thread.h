/* Per-thread state. It lives in mapped memory that is reused and never unmapped, so a late signal
 * or another thread can always read it. */
#ifndef RUNTIME_HANDLER_THREAD_H
#define RUNTIME_HANDLER_THREAD_H

#include "runtime/handler/memory.h"
#include "runtime/handler/stack.h"
#include "runtime/handler/state.h"
#include "runtime/handler/unwind/rule.h"

enum {
    SIGNAL_STACK_BYTES = 64 << 10,
    DECODER_STACK_BYTES = 64 << 10,
};

/* The outer cut: frames whose stack pointer is at or above `position` are not the user's. */
struct cut {
    uintptr_t position; /* 0 when there is no cut */
    uint64_t root;      /* the frame that stacks start with, or 0 */
};

/* Exact running totals, which the probes that see allocation keep while `is_on`. */
struct meters {
    bool is_on;
    uint64_t allocated_bytes, freed_bytes;
};

struct thread_in_recording {
    bool is_started;
    bool is_muted;     /* inside the profiler's own start or stop */
    uint32_t named_in; /* the serial of the recording that knows the thread's name */
    struct cut cut;
};

struct thread {
    struct thread *next;
    /* The rest is zeroed on reuse. */
    _Atomic pid_t tid; /* 0 when free */
    uint32_t serial;
    bool is_gc_marker;
    bool is_sampling;       /* taking a sample outside a handler */
    uint32_t gc_phase;      /* SAMPLE_IN_MARK, SAMPLE_IN_SWEEP or 0 */
    uint32_t labels;        /* the id of its labels_message */
    uintptr_t own_work_top; /* frames at or below this work for the profiler; 0 for none */
    uintptr_t fork_top;     /* those at or below this stand for a fork that has just ended */
    char name[16];
    struct cut start; /* at the start routine, when we saw the thread begin */
    struct stack_bounds bounds;
    struct thread_in_recording in[RECORDING_SLOTS];
    struct meters meters;
};

/* What surrounds a struct thread. Only the pages in use cost memory. */
struct thread_memory {
    char guard[LARGEST_PAGE_BYTES];
    char signal_stack[SIGNAL_STACK_BYTES];
    char decoder_stack[DECODER_STACK_BYTES];
    /* One for handlers, and one for the code that they interrupt. */
    struct workspace workspaces[2];
    struct thread thread; /* the probes' slots follow */
};

static inline struct thread_memory *thread_memory(struct thread *thread)
{
    return (struct thread_memory *)((char *)thread - offsetof(struct thread_memory, thread));
}

extern THREAD_LOCAL struct thread *thread_self;
extern THREAD_LOCAL bool thread_has_ended;

#define EACH_THREAD(each)                                                                          \
    for (struct thread *each = agent.threads; each; (each) = (each)->next)                         \
        if ((each)->tid)

/* Between these two, the calling thread's time is the profiler's. `top` is the stack pointer of the
 * function of ours that does the work. They nest: the first returns what the second takes. */
static inline uintptr_t own_work_begin(uintptr_t top)
{
    uintptr_t outer = thread_self ? thread_self->own_work_top : 0;
    if (thread_self && top > outer)
        thread_self->own_work_top = top;
    return outer;
}

static inline void own_work_end(uintptr_t outer)
{
    if (thread_self)
        thread_self->own_work_top = outer;
}

/* Room for one probe's state in every thread. It starts zeroed. */
struct thread_slot {
    size_t bytes;
    bool survives_reuse; /* by a later thread, as a pointer to a large mapping should */
    size_t offset;       /* from the struct thread; set by thread_slot_add */
};

static inline void *thread_slot_of(const struct thread *thread, const struct thread_slot *slot)
{
    return (char *)thread + slot->offset;
}

/* The kernel's encoding of another thread's clocks. */
enum thread_clock_kind {
    THREAD_TICKS_TOTAL,
    THREAD_TICKS_USER,
    THREAD_CPU,
};

static inline clockid_t thread_clock_id(pid_t tid, enum thread_clock_kind kind)
{
    return (clockid_t)(~(unsigned)tid << 3 | 4U | kind);
}

/* 0 for a thread that has ended. */
static inline uint64_t thread_cpu_ns(const struct thread *thread)
{
    return clock_ns(thread_clock_id(thread->tid, THREAD_CPU));
}

/* Everything below is signal-safe. */

void thread_slot_add(struct thread_slot *slot);
/* Fresh state, which is not in the list of threads. NULL when memory ran out. */
struct thread *thread_map(void);
/* The calling thread's state, if it has any. */
struct thread *thread_find_self(void);
/* Tells the recorder the thread's name if it is news. Reads it anew when called on that thread. */
void thread_send_name(struct recording *recording, struct thread *thread);

#endif
