/* Hashes of Scheme values by their contents, so that fresh but equal values match. */
#ifndef RUNTIME_HOSTS_SCHEME_FINGERPRINT_H
#define RUNTIME_HOSTS_SCHEME_FINGERPRINT_H

#include "runtime/hosts/scheme/extension.h"

/* A call's closure and arguments, or a return's values. The VM's stack holds them last first. */
struct slots {
    SCM *last;
    size_t count;
};

/* Runs no Scheme code, and its work for each slot is bounded. */
uint64_t fingerprint(struct slots slots);

#endif
