/* Sends the calls of builtins through trampolines, so that they show by name even in a stripped
 * program. One thread at a time may call these. */
#ifndef LANGUAGES_NIX_BUILTINS_H
#define LANGUAGES_NIX_BUILTINS_H

#include <stdbool.h>
#include <stdint.h>

/* False when memory ran out. */
bool builtins_prepare(void);
/* Those of one evaluator. Returns NULL, or what is not as expected. */
const char *builtins_wrap(uintptr_t base_env);
void builtins_unwrap(void);

#endif
