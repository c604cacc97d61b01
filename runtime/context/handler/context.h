/* A thread's labels and annotations. They outlast recordings and may come before the first, so they
 * are kept apart from struct thread, which points here while there is one. */
#ifndef RUNTIME_CONTEXT_HANDLER_CONTEXT_H
#define RUNTIME_CONTEXT_HANDLER_CONTEXT_H

#include "include/rtprof.h"
#include "runtime/handler/thread.h"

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

#endif
