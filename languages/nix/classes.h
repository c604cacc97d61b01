/* Finds the vtables of Nix's syntax tree by the names in their type information, which even a
 * stripped program has, and writes to them. */
#ifndef LANGUAGES_NIX_CLASSES_H
#define LANGUAGES_NIX_CLASSES_H

#include "languages/nix/handler/state.h"

/* False when no module holds Nix's evaluator. */
bool classes_find(void);
/* NULL, or what is not as expected. */
const char *classes_check(void);
/* False when the slot cannot be written. Other threads may be calling through it. */
bool class_set_slot(const struct node_class *type, enum slot slot, uintptr_t function);

#endif
