/* Guile's own lists of modules and of procedures' properties. libguile exports neither, so they are
 * found by their shapes, among its static variables. Signal-safe, for one thread at a time. */
#ifndef LANGUAGES_GUILE_HANDLER_REGISTRIES_H
#define LANGUAGES_GUILE_HANDLER_REGISTRIES_H

#include "languages/guile/handler/values.h"

/* Fields of a module. */
enum {
    MODULE_OBARRAY = 0,
    MODULE_USES = 1,
    MODULE_NAME = 5,
    MODULE_SUBMODULES = 12,
    MODULE_FILENAME = 15,
};

/* A place in a hash table's chains, which another thread may be rebuilding. */
struct entries {
    struct value buckets, chain;
    size_t bucket_count, next_bucket, chain_length;
};

struct entries table_entries(struct value table);
/* The next pair of a key and its value. False at the end. */
bool table_next(struct entries *entries, struct value *entry);
/* The value for the symbol of that name. */
struct value table_find(struct value table, const char *name);

bool value_is_module(struct value value);
/* The module that has all others as its submodules. No object until Guile has booted. */
struct value module_tree(bool is_own_thread);

/* The symbol that `set-procedure-property!` gave it as its name. That is how the evaluator and
 * GOOPS keep names. */
struct value procedure_name(struct value procedure);
void each_procedure_with_properties(bool is_own_thread, void (*visit)(struct value procedure));

#endif
