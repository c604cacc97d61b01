/* Per-thread state. It lives in mapped memory that is reused and never unmapped, so a late signal
 * or another thread can always read it. */
#ifndef RUNTIME_THREAD_H
#define RUNTIME_THREAD_H

#include "gcprof/sampler.h"
#include "runtime/agent.h"
#include "runtime/handler/memory.h"
#include "runtime/handler/unwind/rule.h"
#include "statprof/cpu/clock.h"

enum {
    SIGNAL_STACK_BYTES = 64 << 10,
    DECODER_STACK_BYTES = 64 << 10,
    STACK_CAPACITY = 2 * MAX_DEPTH, /* room for a language's frames between the native ones */
};

/* A captured stack, leaf first. */
struct stack {
    uint64_t *frames;
    uintptr_t *positions; /* each frame's stack pointer */
    uint32_t depth;
    uint32_t flags; /* enum sample_flag */
};

/* The outer cut: frames whose stack pointer is at or above `position` are not the user's. */
struct cut {
    uintptr_t position; /* 0 when there is no cut */
    uint64_t root;      /* the frame that stacks start with, or 0 */
};

/* Features keep their own per-thread state behind these, and reset it when `serial` changes. */
enum thread_extension {
    EXTENSION_PLUGINS,
    EXTENSION_CONTEXT,
    EXTENSION_WALL,
    EXTENSION_CALLS,
    EXTENSION_COUNT,
};

struct thread_in_recording {
    bool is_started;
    bool is_muted;     /* inside the profiler's own start or stop */
    uint32_t named_in; /* the serial of the recording that knows the thread's name */
    struct cut cut;
    struct thread_clock clock;
};

struct thread {
    struct thread *next;
    void *extensions[EXTENSION_COUNT];
    /* The rest is zeroed on reuse. */
    _Atomic pid_t tid; /* 0 when free */
    uint32_t serial;
    bool is_gc_marker;
    bool has_signal_stack;
    bool is_sampling;  /* taking a sample outside a handler */
    uint32_t gc_phase; /* SAMPLE_IN_MARK, SAMPLE_IN_SWEEP or 0 */
    uint32_t labels;   /* the id of its labels_message */
    char name[16];
    struct cut start; /* at the start routine, when we saw the thread begin */
    struct stack_bounds bounds;
    struct thread_in_recording in[RECORDING_SLOTS];
    struct allocation_sampler sampler;
};

/* What surrounds a struct thread. Only the pages in use cost memory. */
struct thread_memory {
    char guard[PAGE_BYTES];
    char signal_stack[SIGNAL_STACK_BYTES];
    char decoder_stack[DECODER_STACK_BYTES];
    struct thread thread;
    /* One for handlers, and one for the code that they interrupt. */
    uint64_t frames[2][STACK_CAPACITY];
    uintptr_t positions[2][STACK_CAPACITY];
    struct trail trails[2];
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

/* runtime/handler/thread_self.c: signal-safe. */
/* The calling thread's state, if it has any. */
struct thread *thread_find_self(void);
/* Tells the recorder the thread's name if it is news. Reads it anew when called on that thread. */
void thread_send_name(struct recording *recording, struct thread *thread);

/* runtime/plugins/handler/walk.c: the calling thread is about to enter a thunk. */
void plugins_mark_cut(struct thread *thread);

/* runtime/process/threads.c */
/* The calling thread's state, made if need be. NULL when it cannot be had without waiting. */
struct thread *thread_adopt_self(void);

static inline struct thread *thread_current(void)
{
    return thread_self ? thread_self : thread_adopt_self();
}

/* Leaves one that the host set alone. */
void thread_remove_own_signal_stack(void);

/* These need the lock. */
/* Brings the list up to date with the kernel's. */
void threads_scan(void);
void threads_start(struct recording *recording);
void threads_stop(struct recording *recording);
void threads_forget_parent(void);

/* Starts a thread that no recording sees, with every signal blocked. Returns an errno value. */
int thread_start_hidden(pthread_t *handle, void *(*routine)(void *), void *argument);

#endif
