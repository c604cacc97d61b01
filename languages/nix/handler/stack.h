/* Nix's frames are the trampolines among the native ones. There is no second stack to keep, so an
 * exception needs no care. */
#ifndef LANGUAGES_NIX_HANDLER_STACK_H
#define LANGUAGES_NIX_HANDLER_STACK_H

#include "include/rtprof/plugin.h"

void nix_stack_walk(struct rtprof_walk *walk);

#endif
