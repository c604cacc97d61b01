/* Symbols sorted by address; libdw's own lookup scans them all each time. A symbol names only what
 * lies within its size, so stripped code is never blamed on its nearest named neighbour. */
#ifndef SYMBOLS_SYMBOL_TABLE_H
#define SYMBOLS_SYMBOL_TABLE_H

#include "symbols/state.h"

void symbol_table_load(struct symbols *symbols);
const struct symbol *symbol_find(const symbol_list *list, uint64_t address);
/* The start of the function around `address` by the unwind tables, or `address` itself. */
uint64_t function_start(const struct symbols *symbols, uint64_t address);
/* Demangled, and without the compiler's suffixes and the symbol's version. */
const char *readable_name(struct symbols *symbols, const char *name);

#endif
