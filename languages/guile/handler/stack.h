/* Walks the VM's stack, and fits it to the native one. Each call from C into Scheme is an
 * scm_call_n among the native frames, and a stretch of the VM's stack that ends in a return to C.
 * Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_STACK_H
#define LANGUAGES_GUILE_HANDLER_STACK_H

#include "include/rtprof/plugin.h"

void guile_walk(struct rtprof_walk *walk);
void guile_walk_root_end(struct rtprof_walk *walk);
uintptr_t guile_mark_cut(void);
void guile_before_marking(pthread_t thread, uintptr_t *thread_state);

#endif
