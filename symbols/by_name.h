/* Finds symbols by their names, in a file's own tables or its debug file's. */
#ifndef SYMBOLS_BY_NAME_H
#define SYMBOLS_BY_NAME_H

#include "symbols/symbols.h"

struct named_symbol {
    const char *name; /* as it is in the table, so not demangled */
    uint64_t start, size;
};

/* Fills in the functions and variables that there are, and leaves `start` 0 for the others. A
 * global one wins over a local one. */
void symbols_find_named(struct symbols *symbols, struct named_symbol *wanted, size_t count);

#endif
