/* Reads Scheme values while the program runs. Any word may be garbage, so what is no object reads
 * as one without words, and so do its fields: a chain of reads needs one check, at its end.
 * Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_VALUES_H
#define LANGUAGES_GUILE_HANDLER_VALUES_H

#include "languages/guile/handler/version.h"
#include "languages/host.h"

struct value {
    scm_t_bits bits;
    scm_t_bits tag; /* its first word, or 0 */
    size_t words;   /* that may be read */
    /* The collector stops a thread of the program before it frees what that one looks at. Any other
     * thread must copy. */
    bool is_own_thread;
};

/* An object in the collector's heap. */
struct value value_at(scm_t_bits bits, bool is_own_thread);
/* That, or else the first `words` of a constant in compiled code, which costs a system call. */
struct value value_anywhere(scm_t_bits bits, size_t words, bool is_own_thread);
/* While this is on, the calling thread copies whole pages and keeps them, which saves a long read
 * most of its system calls. For one thread at a time. */
void values_keep_copies(bool keeps);
/* 0 beyond its end. */
scm_t_bits value_word(struct value value, size_t index);
/* The text of a symbol or a string. False for anything else, and for an empty one. */
bool value_text(struct value value, char text[HOST_NAME_BYTES]);

static inline struct value value_field(struct value value, size_t index)
{
    return value_at(value_word(value, index), value.is_own_thread);
}

static inline bool value_is(struct value value, scm_t_bits tc7)
{
    return (value.tag & 0x7f) == tc7;
}

static inline bool value_is_pair(struct value value)
{
    return value.tag && !(value.tag & 1);
}

static inline bool value_is_struct(struct value value)
{
    return (value.tag & 7) == scm_tc3_struct;
}

static inline struct value struct_field(struct value value, size_t index)
{
    return value_at(value_is_struct(value) ? value_word(value, FIRST_FIELD + index) : 0,
                    value.is_own_thread);
}

enum {
    FIRST_FREE_VARIABLE = 2 /* the word of a procedure, behind its code */
};

static inline size_t free_variable_count(struct value procedure)
{
    size_t count = procedure.tag >> 16;
    return FIRST_FREE_VARIABLE + count <= procedure.words ? count : 0;
}

static inline struct value free_variable(struct value procedure, size_t index)
{
    return value_field(procedure, FIRST_FREE_VARIABLE + index);
}

static inline struct value pair_first(struct value pair)
{
    return value_at(value_is_pair(pair) ? pair.tag : 0, pair.is_own_thread);
}

static inline struct value pair_rest(struct value pair)
{
    return value_at(value_is_pair(pair) ? value_word(pair, 1) : 0, pair.is_own_thread);
}

#endif
