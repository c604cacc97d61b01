/* Reads unwind tables, through libunwind's remote interface: its local one takes the loader's lock,
 * as the collector does, and deadlocks in a handler. */
#ifndef RUNTIME_HANDLER_UNWIND_DECODER_H
#define RUNTIME_HANDLER_UNWIND_DECODER_H

#include <libunwind.h>

#include "runtime/handler/thread.h"

enum {
    DECODER_LONGEST_RUN_UP = 12 /* in frames */
};

/* libunwind is loaded privately (runtime/hooks/decoder_load.c), so these are its entry points. */
struct libunwind {
    unw_addr_space_t space;
    __typeof__(&unw_init_remote) init_remote;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_reg;
    __typeof__(&unw_get_save_loc) get_save_loc;
    __typeof__(&unw_is_signal_frame) is_signal_frame;
    int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);
    uintptr_t fiber_return; /* where a makecontext function returns to */
    /* libunwind has locks of its own, which a fork must not catch held. */
    _Atomic uint32_t calls_in_flight;
    _Atomic bool is_forking;
};

extern struct libunwind libunwind;
extern unw_accessors_t decoder_accessors;

/* Whether the caller is libunwind at work for us, with every signal blocked. Signal-safe. */
bool decoder_is_running(void);

/* The rest is signal-safe, and needs the calling thread to have its state. */
struct rule decoder_derive_rule(uintptr_t address);
/* One step on real registers. At the root, pc becomes 0. `start` is that frame, or one that it
 * called, from which libunwind first walks up to learn the other registers. */
bool decoder_step(const struct registers *start, struct registers *registers);
/* A whole stack by libunwind alone, hidden frames included. */
void decoder_walk(const struct registers *start, uint32_t max_depth, struct stack *stack);

#endif
