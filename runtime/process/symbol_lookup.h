/* Finds symbols wherever they are: in a module's dynamic table, or else, by asking the recorder, in
 * its .symtab or its debug file. Nothing here allocates or takes a lock, but it may wait. */
#ifndef RUNTIME_PROCESS_SYMBOL_LOOKUP_H
#define RUNTIME_PROCESS_SYMBOL_LOOKUP_H

#include "include/rtprof/plugin.h"
#include "protocol/symbol_lookup.h"

/* Fills in those that the module of `address` exports, and clears the others. Never waits. */
void symbol_lookup_exported(uintptr_t address, struct rtprof_symbol *symbols, size_t count);
/* Fills in those that have no address yet. False when no recorder answered. */
bool symbol_lookup_rest(uintptr_t address, struct rtprof_symbol *symbols, size_t count);
/* The code of a statically linked collector, from one of its functions. Empty when unknown. */
struct symbol_extent symbol_lookup_collector(uintptr_t address);

#endif
