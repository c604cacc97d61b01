/* Lisp's names, forms and pathnames as text, much as its printer writes them. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_PRINTER_H
#define LANGUAGES_ECL_HANDLER_PRINTER_H

#include "languages/ecl/handler/reader.h"

enum {
    PRINTED_BYTES = 1000
};

/* Start from a zeroed one. What does not fit is cut. */
struct printed {
    size_t length;
    uint64_t digest; /* of all that was printed, also what was cut */
    bool is_vague;   /* some object is only a "#" or the like, and others would read the same */
    char text[PRINTED_BYTES];
};

void print_text(struct printed *out, const char *text);
/* As a comment, which reports leave out: it keeps apart functions that read alike. */
void print_identity(struct printed *out, uint64_t identity);

/* Each symbol has its package, as in json::parse, unless that is COMMON-LISP. */
void print_name(struct printed *out, struct reader *reader, cl_object name);
/* The beginning of a lambda, from its parameters and body. It has no packages, nor strings'
 * contents. */
void print_lambda(struct printed *out, struct reader *reader, cl_object form);
/* A pathname or a string. */
void print_file(struct printed *out, struct reader *reader, cl_object file);

#endif
