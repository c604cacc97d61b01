/* Files, lines and inlined functions from DWARF. */
#ifndef SYMBOLS_SOURCE_LINES_H
#define SYMBOLS_SOURCE_LINES_H

#include "symbols/state.h"

/* 0 when there is no debug information for the address. */
size_t source_lines_find(struct symbols *symbols, uint64_t address,
                         struct source_line lines[MAX_INLINE_DEPTH]);

#endif
