/* Counting per line. It is signal-safe, since the host's own handlers may be instrumented. */
#ifndef STATPROF_LINES_HANDLER_COUNT_LINES_H
#define STATPROF_LINES_HANDLER_COUNT_LINES_H

#include "protocol/line_counts.h"
#include "runtime/handler/state.h"

struct line_counting {
    /* Per recording, or NULL while it does not count. A table's address stays mapped for ever. */
    struct line_counts *_Atomic tables[RECORDING_SLOTS];
    /* Return addresses, hashed with linear probing. A block's counter has its slot's index. */
    _Atomic uintptr_t *_Atomic blocks;
    _Atomic uint64_t definitions, lines_defined;
};

extern struct line_counting line_counting;

/* Sends the definitions that are waiting, since no sample may ever come to take them along. */
void line_counting_announce(void);
/* Frees the addresses of unloaded blocks for whatever is loaded there next. */
void line_counting_retire_unloaded(void);

#endif
