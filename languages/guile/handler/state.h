/* What the plugin knows of the Guile in this process. It is filled in before the plugin is added.
 * Guile never frees or moves code, so what an address means can be kept. */
#ifndef LANGUAGES_GUILE_HANDLER_STATE_H
#define LANGUAGES_GUILE_HANDLER_STATE_H

#include <stdatomic.h>

#include "languages/guile/handler/version.h"
#include "languages/host.h"

enum {
    GUILE_MEMO_SLOTS = 1 << 13,
    GUILE_MAX_IMAGES = 1 << 14,
};

/* The bytecode of a compiled file. `end` is 0 until the entry is complete. */
struct guile_image {
    uintptr_t start;
    _Atomic uintptr_t end;
};

/* Mapped, because the collector scans static data. */
struct guile_tables {
    struct memo memos[GUILE_MEMO_SLOTS];
    struct memo primitives[GUILE_MEMO_SLOTS];
    struct guile_image images[GUILE_MAX_IMAGES];
    _Atomic size_t image_count;
    const struct guile_image *_Atomic evaluator;
};

struct guile {
    struct range library, library_code, library_data, collector;
    struct range call_n; /* scm_call_n, the one way from C into the VM */
    size_t tls_module, tls_words;
    SCM (*subr_name)(SCM subr); /* NULL in 2.2 */
    struct guile_tables *tables;
};

extern struct guile guile;

#endif
