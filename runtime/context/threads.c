#include "runtime/context/threads.h"

#include <stdlib.h>
#include <unistd.h>

#include "runtime/context/handler/annotate.h"
#include "runtime/context/handler/context.h"

THREAD_LOCAL struct thread_context *context_self;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread_context *_Atomic contexts;
static pthread_key_t end_key;
static bool is_prepared;

void context_lock(void)
{
    pthread_mutex_lock(&lock);
}

void context_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static struct thread_context *find(pid_t tid)
{
    struct thread_context *context = contexts;
    while (context && context->tid != tid)
        context = context->next;
    return context;
}

/* This may race with context_set_labels on the context's own thread. */
static void tie(struct thread_context *context, struct thread *thread)
{
    *context_of(thread) = context;
    context->thread = thread;
    uint32_t id;
    do {
        id = context->labels_id;
        thread->labels = id;
        atomic_thread_fence(memory_order_seq_cst);
    } while (id != context->labels_id);
}

void context_set_labels(struct thread_context *context, struct label_set labels)
{
    context->labels = labels;
    context->labels_id = labels.id;
    struct thread *thread = context->thread;
    if (thread && thread->tid == context->tid)
        thread->labels = labels.id;
}

static void release(struct thread_context *context)
{
    context->thread = NULL;
    context->labels = (struct label_set){0};
    context->labels_id = 0;
    context->annotation_count = 0;
    context->tid = 0;
}

static void on_thread_end(void *context)
{
    context_set_labels(context, (struct label_set){0});
    context_self = NULL;
    context_lock();
    release(context);
    context_unlock();
}

static void after_fork_in_child(void)
{
    for (struct thread_context *context = contexts; context; context = context->next)
        if (context != context_self)
            release(context);
    if (context_self)
        context_self->tid = gettid();
    context_unlock();
}

static void prepare(void)
{
    is_prepared = pthread_key_create(&end_key, on_thread_end) == 0 &&
                  pthread_atfork(context_lock, context_unlock, after_fork_in_child) == 0;
}

static struct thread_context *claim(pid_t tid)
{
    /* An earlier thread with this id may have set a label in its very last destructor. */
    struct thread_context *context = find(tid);
    if (!context)
        context = find(0);
    if (!context && (context = calloc(1, sizeof *context))) {
        context->next = contexts;
        contexts = context;
    }
    if (context) {
        release(context);
        context->tid = tid;
    }
    return context;
}

struct thread_context *context_current(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (context_self || pthread_once(&once, prepare) != 0 || !is_prepared)
        return context_self;
    context_lock();
    context_self = claim(gettid());
    context_unlock();
    if (!context_self)
        return NULL;
    pthread_setspecific(end_key, context_self);
    if (thread_find_self())
        tie(context_self, thread_self);
    return context_self;
}

static void thread_start(struct recording *recording, struct thread *thread)
{
    (void)recording;
    struct thread_context *context = thread == thread_self ? context_self : find(thread->tid);
    if (context)
        tie(context, thread);
}

const struct probe context_probe = {
    .slot = &context_slot, .thread_start = thread_start, .decorate = annotations_decorate};
