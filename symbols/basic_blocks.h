/* Which source lines a basic block holds. The compiler reports only where a block starts, so the
 * rest comes from the machine code and the line table. */
#ifndef SYMBOLS_BASIC_BLOCKS_H
#define SYMBOLS_BASIC_BLOCKS_H

#include "symbols/symbols.h"

/* Fills `addresses` with those at which statements begin, in the block whose instrumenting call
 * returns to `return_address`. Returns how many; none without debug information. */
size_t block_statements(struct symbols *symbols, uint64_t return_address, uint64_t *addresses,
                        size_t most);

#endif
