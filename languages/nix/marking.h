/* Nix's bindVars visits every tree that it has parsed. On that way the nodes that are frames are
 * marked: files, functions' bodies and thunks. All others keep their vtable, and cost nothing. */
#ifndef LANGUAGES_NIX_MARKING_H
#define LANGUAGES_NIX_MARKING_H

#include "languages/nix/handler/state.h"

/* In place of the class's bindVars, with its arguments. */
void marking_bind(struct node_class *type, uintptr_t node, uintptr_t first, uintptr_t second);
/* Whether that call would be for the root of a tree. */
bool marking_is_at_root(void);

/* For trees that have been bound before. Every class's bindVars must lead to marking_bind for as
 * long as these run, since a variable must not be bound again. */
void marking_revisit(uintptr_t root, uintptr_t state);
void marking_each_child(uintptr_t node, uintptr_t state, void (*meet)(uintptr_t child));
bool marking_is_revisiting(void);

/* Gives every node its own vtable back. */
void marking_undo(void);

#endif
