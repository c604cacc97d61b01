/* Learns how this release lays out its structures, from the first ones that it shows us, and reads
 * only through checks. Each function returns NULL, or what is not as in any known release. */
#ifndef LANGUAGES_NIX_LAYOUT_H
#define LANGUAGES_NIX_LAYOUT_H

#include "languages/nix/handler/state.h"

/* Comes first. */
void layout_choose(void);
/* Finds the tables of symbols and positions, once something has been parsed. */
const char *layout_check_state(uintptr_t state);
/* Comes before any other use of a node, until it has set the `is_checked` of its class. */
const char *layout_check_node(struct node_class *type, uintptr_t node, uintptr_t state);
const char *layout_check_values(uintptr_t base_env);

#endif
