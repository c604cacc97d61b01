/* Files, lines and inlined functions from DWARF. */
#ifndef SYMBOLS_SOURCE_LINES_H
#define SYMBOLS_SOURCE_LINES_H

#include "symbols/source_line.h"
#include "symbols/state.h"

void source_lines_load(struct symbols *symbols);
/* The compilation unit that holds `address`, or NULL. */
Dwarf_Die *source_lines_unit_at(struct symbols *symbols, uint64_t address);
/* 0 when there is no debug information for the address. */
size_t source_lines_find(struct symbols *symbols, uint64_t address,
                         struct source_line lines[MAX_INLINE_DEPTH]);

#endif
