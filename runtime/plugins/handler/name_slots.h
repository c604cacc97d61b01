/* Remembers, without a lock, the ids under which plugins' texts have been defined. */
#ifndef RUNTIME_PLUGINS_HANDLER_NAME_SLOTS_H
#define RUNTIME_PLUGINS_HANDLER_NAME_SLOTS_H

#include <stdbool.h>
#include <stdint.h>

struct name_slot {
    _Atomic uint64_t hash;
    _Atomic uint64_t id; /* 0 while its owner is still defining it */
};

/* The slot of these three; the texts may be NULL. NULL when there is none to be had. */
struct name_slot *name_slot_find(uint64_t seed, const char *first, const char *second,
                                 bool may_claim);

#endif
