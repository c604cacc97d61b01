/* Starts the API's recorder as a detached process. */
#ifndef LIBRARY_SPAWN_H
#define LIBRARY_SPAWN_H

#include "base/error.h"
#include "formats/settings.h"

/* The recorder gets copies of both descriptors. The host sees no child and no SIGCHLD. */
bool spawn_recorder(const struct settings *settings, const char *thread_pattern, int output,
                    int listener, struct error *error);

#endif
