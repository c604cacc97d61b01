/* From the linker's names to the programmer's. */
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

#include "symbols/state.h"

/* Sets the line's function and parameters: demangled, and without the compiler's suffixes and the
 * symbol's version. `name` must stay put. */
void name_from_symbol(struct symbols *symbols, const char *name, struct source_line *line);
/* The same for a variable. */
const char *variable_name(struct symbols *symbols, const char *name);

#endif
