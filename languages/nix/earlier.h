/* Code that Nix parsed before we came. No table of Nix's holds all of it, so its nodes are sought
 * among malloc's chunks. */
#ifndef LANGUAGES_NIX_EARLIER_H
#define LANGUAGES_NIX_EARLIER_H

#include <stdint.h>

/* On the evaluator's thread, outside the parser. Returns NULL, or what is not as expected. */
const char *earlier_code_mark(uintptr_t state);

#endif
