/* Waits for the other threads to leave a few instructions that none can enter any more. It sends
 * no signal, which some threads block and which would interrupt system calls. */
#ifndef RUNTIME_PROCESS_STRAGGLERS_H
#define RUNTIME_PROCESS_STRAGGLERS_H

#include <stdbool.h>
#include <stdint.h>

/* False when some thread may still be there after that time. Needs the agent's lock. */
bool stragglers_await(bool (*is_inside)(uintptr_t pc), uint64_t patience_ns);

#endif
