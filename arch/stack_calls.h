/* Ways of calling a function that C does not have. */
#ifndef ARCH_STACK_CALLS_H
#define ARCH_STACK_CALLS_H

#include <stdint.h>

/* Stores the stack pointer of its own frame in `*position`, and returns function(argument). */
void *thunk_call(void *argument, void *(*function)(void *), uintptr_t *position);

/* Calls function(argument) with its stack starting at `top`. */
void call_on_stack(void *argument, void (*function)(void *), void *top);

#endif
