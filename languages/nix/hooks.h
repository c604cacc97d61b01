/* Puts our functions in Nix's vtables, and takes them out again. Other threads may be anywhere in
 * them meanwhile, and a hook that has been removed goes on working. */
#ifndef LANGUAGES_NIX_HOOKS_H
#define LANGUAGES_NIX_HOOKS_H

#include <stdbool.h>

/* `has_started` says that Nix may have parsed code already. */
void nix_hooks_install(bool has_started);
void nix_hooks_remove(void);
/* The sentence for a release that failed a check. */
const char *nix_refusal(const char *problem);

#endif
