/* Calls a function at a known stack position, which is where its stacks are cut. */
#ifndef ARCH_X86_64_THUNK_H
#define ARCH_X86_64_THUNK_H

#include <stdint.h>

/* Stores the stack pointer of its own frame in `*position`, and returns function(argument). */
void *thunk_call(void *argument, void *(*function)(void *), uintptr_t *position);

#endif
