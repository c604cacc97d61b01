/* A thread's labels and annotations. They outlast recordings and may come before the first, so they
 * are kept apart from struct thread, which points here while there is one. */
#ifndef RUNTIME_CONTEXT_CONTEXT_H
#define RUNTIME_CONTEXT_CONTEXT_H

#include <string.h>

#include "include/rtprof.h"
#include "runtime/thread.h"

/* The function that began an annotation is still running while a frame just above `frame` has
 * `return_address`. */
struct annotation {
    uintptr_t frame, return_address;
    uintptr_t site; /* of the call that began it; 0 for rtprof_annotate */
    uint32_t name;  /* 0 when it was refused */
};

/* Keys and values in turn, each with its NUL, sorted by key. */
struct label_set {
    uint32_t id;
    const char *text;
    size_t size;
};

/* Reused and never freed, so the wall monitor can always read it. Only its thread writes labels and
 * annotations. */
struct thread_context {
    struct thread_context *next;
    pid_t tid; /* 0 when free */
    struct thread *_Atomic thread;
    struct label_set labels;
    _Atomic uint32_t labels_id;
    _Atomic uint32_t annotation_count;
    struct annotation annotations[RTPROF_MAX_ANNOTATIONS]; /* outermost first */
};

/* threads.c */
extern THREAD_LOCAL struct thread_context *context_self;

/* The calling thread's, made if need be. NULL when memory ran out. */
struct thread_context *context_current(void);
void context_set_labels(struct thread_context *context, struct label_set labels);
/* Guards the list of contexts and the tables of text. It is held only briefly, and across fork. */
void context_lock(void);
void context_unlock(void);

/* texts.c: equal text is defined once. */
enum text_room {
    ROOM_USUAL,
    ROOM_RESERVE, /* for what stands in for text that found no room */
};

static inline bool text_is_too_long(const char *text)
{
    return strnlen(text, RTPROF_MAX_LABEL_BYTES + 1) > RTPROF_MAX_LABEL_BYTES;
}

/* Gives `labels` its id, and text that stays. False when there is no room. */
bool context_define_labels(struct label_set *labels, uint32_t count, enum text_room room);
/* An id for FRAME_NAMED, or 0 when there is no room. */
uint32_t context_define_name(const char *name, enum text_room room);

#define OVERFLOW_TEXT "[other]"

#endif
