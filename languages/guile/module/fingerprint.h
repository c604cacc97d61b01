/* Hashes of Scheme values by their contents, so that fresh but equal values match. */
#ifndef LANGUAGES_GUILE_MODULE_FINGERPRINT_H
#define LANGUAGES_GUILE_MODULE_FINGERPRINT_H

#include "languages/guile/module/extension.h"

/* A call's closure and arguments, or a return's values. The VM's stack holds them last first. */
struct slots {
    SCM *last;
    size_t count;
};

/* Runs no Scheme code, and its work for each slot is bounded. */
uint64_t fingerprint(struct slots slots);

#endif
