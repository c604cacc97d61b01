/* What Crystal's DWARF leaves unsaid: the class of an inlined method, and whose code it is. */
#ifndef SYMBOLS_CRYSTAL_UNITS_H
#define SYMBOLS_CRYSTAL_UNITS_H

#include "symbols/units.h"

/* Completes the description of the function of which `die` is an instance. One without a symbol
 * gets a name in a symbol's form, such as `*Fraud::score:`. */
void crystal_describe(struct symbols *symbols, struct unit *unit, Dwarf_Die *die,
                      struct source_line *line);
/* A method that yields, such as `each`, is copied into its caller and leaves only its lines there.
 * In the user's code those give way to the nearest earlier line of the caller's own. */
void crystal_find_own_line(struct unit *unit, Dwarf_Die *die, uint64_t address,
                           struct source_line *line);

#endif
