/* Tells a statically linked collector's code and data from the rest of its module. */
#ifndef SYMBOLS_STATIC_COLLECTOR_H
#define SYMBOLS_STATIC_COLLECTOR_H

#include "symbols/symbols.h"

struct stretch {
    uint64_t start, size;
};

/* Those that are unknown are empty. */
struct static_collector {
    struct stretch code, data, zeroed_data;
};

/* `address` is in one of its functions. */
struct static_collector static_collector_find(struct symbols *symbols, uint64_t address);

static inline bool static_collector_holds(const struct static_collector *collector,
                                          uint64_t address)
{
    return address - collector->code.start < collector->code.size ||
           address - collector->data.start < collector->data.size ||
           address - collector->zeroed_data.start < collector->zeroed_data.size;
}

#endif
