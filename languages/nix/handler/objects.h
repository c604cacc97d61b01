/* Nix's objects have no header. Their kind, size and first words tell them apart. */
#ifndef LANGUAGES_NIX_HANDLER_OBJECTS_H
#define LANGUAGES_NIX_HANDLER_OBJECTS_H

#include "languages/host.h"

const char *nix_object_type(const void *start, size_t size);
/* If it is an unforced one, gives the slot of its environment, and its node. */
rtprof_suspect_finder nix_object_is_thunk;

#endif
