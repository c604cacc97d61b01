/* Reading stacks that may hold anything, without faulting. Everything here is signal-safe. */
#ifndef RUNTIME_HANDLER_MEMORY_H
#define RUNTIME_HANDLER_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* What is known of a thread's own stack. */
struct stack_bounds {
    uintptr_t top;
    uintptr_t verified;   /* all from here to the top is mapped */
    uintptr_t floor;      /* the stack cannot reach below this */
    bool may_be_extended; /* by a higher limit, as the first thread's may */
    /* Guesses that led to the root. Generated code often runs in one large frame for a
     * long time. */
    struct good_guess {
        uintptr_t sp, slot, return_address;
    } guesses[4];
    uintptr_t shift; /* when not 0, a copy from `verified` to `top` lies this far away */
};

/* The part of one stack that may be read. On a fiber or a signal stack it grows page by page. */
struct stack_window {
    uintptr_t low, high;
    bool is_own_stack;
    uintptr_t shift;
};

/* Asks the kernel about the word at `address`; costs a system call. */
bool memory_is_readable(uintptr_t address);

/* Those of the calling thread. */
struct stack_bounds stack_bounds_guess(bool is_first);
struct stack_window stack_window_at(struct stack_bounds *bounds, uintptr_t sp);
bool stack_window_extend(struct stack_window *window, uintptr_t address);

static inline bool stack_read(struct stack_window *window, uintptr_t address, uintptr_t *word)
{
    if (address < window->low || address % sizeof *word != 0 ||
        (address >= window->high && !stack_window_extend(window, address)))
        return false;
    *word = *(const volatile uintptr_t *)(address + window->shift);
    return true;
}

#endif
