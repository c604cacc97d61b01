/* Which source lines a basic block holds. The compiler reports only where a block starts, so the
 * rest comes from the machine code and the line table. */
#ifndef ANALYSIS_SYMBOLS_BASIC_BLOCKS_H
#define ANALYSIS_SYMBOLS_BASIC_BLOCKS_H

#include "analysis/symbols/symbols.h"

/* Fills `addresses` with those at which statements begin, in the block whose instrumenting call
 * returns to `return_address`. Returns how many; none without debug information. */
size_t block_statements(struct symbols *symbols, uint64_t return_address, uint64_t *addresses,
                        size_t most);

#endif
