/* The live table of the collector's sampled objects. The collector's own lock guards it. */
#ifndef GCPROF_LIVE_SET_H
#define GCPROF_LIVE_SET_H

#include <stdbool.h>
#include <stdint.h>

/* These two take the lock. With `is_exact`, reports of deaths wait for room in the ring. */
void live_set_add(void *object, bool is_exact);
void live_set_free(void *object, const uintptr_t *moved_to); /* as for live_table_free */
/* Takes no lock. False means that it does not. */
bool live_set_may_hold(const void *object);

/* At the end of a collection, with the lock held and the mark bits valid. */
void live_set_sweep(void);

/* Where no other thread can be in the collector. */
void live_set_clear(void);

#endif
