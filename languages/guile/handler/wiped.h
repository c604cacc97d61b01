/* A frame of the evaluator that is making its last call needs its closure no more, and a collection
 * wipes such slots. That closure is all that tells whose frame it is, so it is noted beforehand.
 * Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_WIPED_H
#define LANGUAGES_GUILE_HANDLER_WIPED_H

#include "languages/guile/handler/owners.h"
#include "languages/guile/handler/version.h"

/* A frame that is in a call. Its depth, in words, stays the same when the stack moves. */
struct calling_frame {
    const struct scm_vm *vm;
    size_t depth;
    uintptr_t ip;
};

/* While the world is stopped, before the marking. */
void wiped_note_stack(const struct scm_vm *vm);
/* NULL when no collection has seen the frame whole. */
struct owner *wiped_owner(struct calling_frame frame);
/* 0 likewise. It may have been freed since. */
scm_t_bits wiped_closure(struct calling_frame frame);
/* For when collections are no longer seen. */
void wiped_forget(void);

#endif
