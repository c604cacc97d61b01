/* Symbols sorted by address; libdw's own lookup scans them all each time. A symbol names only what
 * lies within its size, so stripped code is never blamed on its nearest named neighbour. */
#ifndef SYMBOLS_SYMBOL_TABLE_H
#define SYMBOLS_SYMBOL_TABLE_H

#include "symbols/state.h"

void symbol_table_load(struct symbols *symbols);
const struct symbol *function_symbol_at(const struct symbols *symbols, uint64_t address);
const symbol_list *variable_symbols(struct symbols *symbols);
const struct symbol *variable_symbol_at(struct symbols *symbols, uint64_t address);
/* NULL when the address is in no section of code. */
Elf_Scn *code_section_at(const struct symbols *symbols, uint64_t address, GElf_Shdr *header);
/* The start of the function around `address` by the unwind tables, or `address` itself. */
uint64_t function_start(const struct symbols *symbols, uint64_t address);

#endif
