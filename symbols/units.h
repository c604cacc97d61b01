/* DWARF's compilation units. Each is indexed when an address first falls into it, since libdw can
 * find neither a DIE's parent nor the function at an address without reading the whole unit. */
#ifndef SYMBOLS_UNITS_H
#define SYMBOLS_UNITS_H

#include "symbols/state.h"

struct function_range {
    uint64_t start, end;
    Dwarf_Die function;
};

/* A namespace, a class or a function. */
struct scope {
    Dwarf_Die die;
    const void *end; /* of its DIEs */
    size_t parent;   /* one more than its index, or 0 */
};

struct unit {
    Dwarf_Die skeleton; /* has the lines and the files */
    Dwarf_Die root;     /* has the functions; differs only in split DWARF */
    bool is_cxx;
    bool is_crystal; /* which calls itself C++ */
    bool is_indexed;
    Dwarf *packed;       /* from a .dwp file */
    uint64_t range_base; /* of a packed unit, for which libdw does not know it */
    ARRAY(struct function_range) functions;
    ARRAY(struct scope) scopes;
};

void units_load(struct symbols *symbols);
void units_free(struct symbols *symbols);

/* These return NULL when there is none. Addresses here are DWARF's, without its bias. */
struct unit *unit_at(struct symbols *symbols, uint64_t address);
struct unit *unit_of(struct symbols *symbols, Dwarf_CU *handle);
Dwarf_Die *unit_function_at(struct symbols *symbols, struct unit *unit, uint64_t address);
/* The scope in which `die` is written. */
Dwarf_Die *scope_of(struct symbols *symbols, const Dwarf_Die *die);

bool die_has_address(const struct unit *unit, Dwarf_Die *die, uint64_t address);
/* Moves `die` to its child that holds the address, if it has one. */
bool die_descend(const struct unit *unit, Dwarf_Die *die, uint64_t address);
/* The DIE at the end of a chain of references, such as DW_AT_abstract_origin; or `die` itself. */
Dwarf_Die die_follow(Dwarf_Die *die, unsigned attribute);
/* These also look in the DIEs that `die` is a copy or the definition of. */
const char *die_text(Dwarf_Die *die, unsigned attribute);
uint32_t die_number(Dwarf_Die *die, unsigned attribute);

#endif
