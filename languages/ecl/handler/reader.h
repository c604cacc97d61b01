/* Reads Lisp objects that may be half written, or changing in another thread. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_READER_H
#define LANGUAGES_ECL_HANDLER_READER_H

#include "languages/ecl/handler/library.h"
#include "languages/host.h"

/* A zeroed one trusts nothing. */
struct reader {
    bool is_trusting;
    struct page_check check;
};

bool may_read(struct reader *reader, const void *start, size_t size);
bool has_type(struct reader *reader, cl_object object, cl_type type, size_t size);
#define IS(reader, object, member)                                                                 \
    has_type(reader, object, t_##member, sizeof(((cl_object)0)->member))

bool is_pair(struct reader *reader, cl_object object);
/* These give NIL for anything but a pair, or an instance with that slot. */
cl_object head_of(struct reader *reader, cl_object pair);
cl_object rest_of(struct reader *reader, cl_object pair);
cl_object slot_of(struct reader *reader, cl_object instance, size_t index);

/* A list may be circular. */
#define EACH_PAIR(pair, reader, list)                                                              \
    for (cl_object pair = (list), pair##_left = ecl_make_fixnum(1 << 16);                          \
         ecl_fixnum(pair##_left) && is_pair(reader, pair);                                         \
         (pair) = ECL_CONS_CDR(pair), pair##_left = ecl_make_fixnum(ecl_fixnum(pair##_left) - 1))

/* As UTF-8. False for an empty one too. */
bool read_string(struct reader *reader, cl_object string, char text[HOST_NAME_BYTES]);
/* In place. Returns whether a letter changed. */
bool change_case(char *text, ecl_character (*change)(ecl_character));
/* In lower case, and without its package. */
bool read_symbol(struct reader *reader, cl_object symbol, char text[HOST_NAME_BYTES]);
bool is_symbol_named(struct reader *reader, cl_object symbol, const char *name);

#endif
