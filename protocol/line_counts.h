/* Exact counts per line, as the agent and the recorder share them.
 *
 * Each recording has a table of counters in shared memory, so counts outlast _exit, exec and
 * SIGKILL. A counter belongs to a basic block or to a runtime's line, and a definition
 * says which. */
#ifndef PROTOCOL_LINE_COUNTS_H
#define PROTOCOL_LINE_COUNTS_H

#include <stdatomic.h>

#include "protocol/messages.h"

enum {
    MESSAGE_BLOCK = MESSAGES_OF_LINES,
    MESSAGE_LINE,
};

enum {
    BLOCK_COUNTERS = 1 << 20, /* they come first */
    LINE_COUNTERS = 1 << 20,
};

struct line_counts {
    _Atomic uint64_t definitions; /* made so far, whether or not the ring has had room for them */
    _Atomic uint64_t overflows;   /* blocks run and lines defined that found no counter */
    _Atomic uint64_t counters[BLOCK_COUNTERS + LINE_COUNTERS];
};

struct block_message {
    uint64_t counter;
    uint64_t return_address; /* of its call to __sanitizer_cov_trace_pc */
};

struct line_message {
    uint64_t counter;
    uint32_t function_line, line;
    /* then the function and the file, each with its NUL */
};

#endif
