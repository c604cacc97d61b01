/* Who caused the collector's work, and what it warned about.
 *
 * The allocation that triggers a collection is only the last of many. So each collection and its
 * pause are also shared among sites by the bytes they allocated since the previous one. */
#ifndef ANALYSIS_MEMORY_GC_H
#define ANALYSIS_MEMORY_GC_H

#include "analysis/model/profile.h"

struct gc_blame {
    uint32_t stack; /* one at the site */
    double bytes;
    double collections, pause_ns; /* its shares */
    uint64_t triggered;
    double pending_bytes; /* private */
};

/* The site that allocated most between a collection and the previous one. */
struct gc_cause {
    uint32_t stack; /* 0 when nothing was sampled */
    double share;
};

/* One site's part in one collection. */
struct gc_share {
    uint32_t collection, stack;
    double bytes, pause_ns;
};

/* Warnings of one kind from one site. */
struct gc_warning {
    uint32_t stack; /* the first one's */
    const char *format;
    uint64_t largest_argument;
    uint64_t count;
};

typedef ARRAY(struct gc_warning) gc_warning_list;

struct gc_account {
    ARRAY(struct gc_blame) blames;
    ARRAY(struct gc_cause) causes; /* beside the profile's collections */
    ARRAY(struct gc_share) shares; /* only where events are kept */
    gc_warning_list warnings;
    uint64_t unexplained_collections; /* no allocation was sampled before them */
};

/* Never NULL. */
const struct gc_account *gc_account_of(const struct profile *profile);

#endif
