/* The roots of one collection, as the collector reveals them while it marks. */
#ifndef GCPROF_HEAP_ROOTS_H
#define GCPROF_HEAP_ROOTS_H

#include "formats/heap_records.h"
#include "gcprof/binding/functions.h"
#include "runtime/handler/thread.h"

enum {
    MAX_ROOT_RANGES = 1 << 18,
    SAVED_STACK_BYTES = 16 << 10,
    MAX_SAVED_STACKS = 4,
};

struct root_range {
    uintptr_t start, end;
    enum root_kind kind; /* ROOT_MARKED stands for the object at `start` */
    const struct thread *thread;
    /* The first words as they were when the collector saw them, or NULL. */
    const uintptr_t *saved;
};

/* In memory that the collector does not scan. */
struct roots {
    _Atomic bool is_watching;
    _Atomic size_t count; /* may pass the capacity, until roots_finish */
    size_t saved_count;
    unsigned gaps; /* enum snapshot_gap */
    uintptr_t collector_data_start, collector_data_end;
    struct root_range ranges[MAX_ROOT_RANGES];
    uintptr_t saved[MAX_SAVED_STACKS][SAVED_STACK_BYTES / sizeof(uintptr_t)];
};

/* With the agent's lock, once the collector is found. */
void roots_attach(void);

/* These need the collector's lock. Call the first before the world stops; it returns false when
 * memory ran out. The second says what each range is, and defines the modules that they lie in. */
bool roots_begin_watching(void);
const struct roots *roots_finish(void);
void roots_stop_watching(void);
void roots_on_event(GC_EventType event);

/* In the snapshot's process, takes the place of GC_mark_and_push for the host's mark procedures. */
extern void (*roots_divert_marking)(void *object);

#endif
