/* What the plugin and the (rtprof) module agree on. Not a public interface. The module looks the
 * functions up, since the plugin is loaded only once a recording has started. */
#ifndef LANGUAGES_GUILE_NAMES_H
#define LANGUAGES_GUILE_NAMES_H

#include "include/rtprof/plugin.h"

#pragma GCC visibility push(default)

enum guile_naming {
    NAMED_BY_CODE, /* it is compiled */
    NAMED_ITSELF,
    NAMED_BY_HOLDER, /* it counts towards another interpreted procedure, or has no name */
};

/* The name that samples give an interpreted procedure. The texts last. */
enum guile_naming rtprof_guile_name_procedure(uintptr_t procedure, struct rtprof_procedure *name);
/* That of the method whose compiled code starts at `code`, or NULL. */
const char *rtprof_guile_name_method(uintptr_t code);

#pragma GCC visibility pop

/* An annotation is a Scheme frame whose first argument is a mark: an immediate that no program
 * makes, with the name's frame in its upper half. So it goes wherever its continuation goes. */
enum {
    ANNOTATION_TAG = 0x7ea70f04 /* compiled code tells #f and its like by twelve bits */
};

/* A named frame has a kind in its top byte, and a number that fits in three more. */
static inline uint64_t annotation_mark(rtprof_frame frame)
{
    return frame >> 56 << 56 | frame << 40 >> 8 | ANNOTATION_TAG;
}

/* 0 for any other word. */
static inline rtprof_frame annotation_in(uint64_t word)
{
    return (uint32_t)word == ANNOTATION_TAG ? word >> 56 << 56 | word << 8 >> 40 : 0;
}

#endif
