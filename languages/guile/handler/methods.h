/* GOOPS methods, which are found through the classes that they specialize on. Signal-safe, under
 * the lock of the owners. */
#ifndef LANGUAGES_GUILE_HANDLER_METHODS_H
#define LANGUAGES_GUILE_HANDLER_METHODS_H

#include "languages/guile/handler/values.h"

/* Fields of a method. */
enum {
    METHOD_GENERIC,
    METHOD_SPECIALIZERS,
    METHOD_PROCEDURE,
    METHOD_MAKE_PROCEDURE = 5, /* which takes the next method */
};

/* A method comes once for each of its specializers. */
void each_method(struct value module_tree, void (*visit)(struct value method));
/* As in `area (<circle> <integer>)`. False for a method of no generic. */
bool method_name(struct value method, char name[HOST_NAME_BYTES]);
/* Gives compiled methods their names in the profile. */
void name_compiled_methods(struct value module_tree);

#endif
