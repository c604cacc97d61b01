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
    GUILE_RECENT_SLOTS = 1 << 9,
    GUILE_COPIES = 1 << 10,
    GUILE_COPY_BYTES = 4096, /* no page is smaller */
    GUILE_WIPED_SLOTS = 1 << 17,
};

/* The bytecode of a compiled file. `end` is 0 until the entry is complete. */
struct guile_image {
    uintptr_t start;
    bool is_library;
    _Atomic uintptr_t end;
};

/* Mapped, because the collector scans static data. */
struct guile_tables {
    struct memo memos[GUILE_MEMO_SLOTS];
    struct memo primitives[GUILE_MEMO_SLOTS];
    struct guile_image images[GUILE_MAX_IMAGES];
    _Atomic size_t image_count;
    const struct guile_image *_Atomic evaluator;
    _Atomic bool has_new_code; /* of the user's, since the methods were last searched */
    _Atomic uint64_t samples;
    struct memo inferred[GUILE_RECENT_SLOTS], misses[GUILE_RECENT_SLOTS];
    struct {
        struct memo closure, owner;
    } wiped[GUILE_WIPED_SLOTS];
    _Atomic pthread_t copying_thread;
    uintptr_t copied_pages[GUILE_COPIES];
    scm_t_bits copies[GUILE_COPIES][GUILE_COPY_BYTES / sizeof(scm_t_bits)];
};

struct guile {
    struct range library, library_code, library_data, collector;
    struct range call_n; /* scm_call_n, the one way from C into the VM */
    size_t tls_module, tls_words;
    SCM (*subr_name)(SCM subr); /* NULL in 2.2 */
    unsigned long (*hash_address)(SCM object, unsigned long limit);
    int (*is_marked)(const void *object);
    unsigned long (*collection_count)(void);
    const scm_t_bits *module_tag; /* 0 until Guile has modules */
    struct guile_tables *tables;
};

extern struct guile guile;

#endif
