/* A frame of the evaluator may have overwritten its closure: that of (1+ x) keeps nothing at all
 * while x is evaluated. But its caller's closure tells which part was called, and from there only
 * tail calls can have led to it. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_INFERENCE_H
#define LANGUAGES_GUILE_HANDLER_INFERENCE_H

#include "languages/guile/handler/values.h"

/* The closure that runs at `ip`, in the frame that returns to `return_ip` in the closure `caller`.
 * 0 when there is none, or when several procedures have one that fits. */
scm_t_bits infer_closure(scm_t_bits caller, uintptr_t return_ip, uintptr_t ip, bool is_own_thread);

#endif
