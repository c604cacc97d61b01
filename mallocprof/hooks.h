/* The hooks on the program's allocator. */
#ifndef MALLOCPROF_HOOKS_H
#define MALLOCPROF_HOOKS_H

/* Needs the agent's lock. */
void malloc_hooks_attach(void);

#endif
