/* The functions and methods that symbols name. A function does not know that it is a method, nor
 * does machine code know its function, so both are found from this end. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_BINDINGS_H
#define LANGUAGES_ECL_HANDLER_BINDINGS_H

#include "languages/ecl/handler/printer.h"

struct binding {
    cl_object function; /* bytecode without its closure, or a compiled function */
    cl_object symbol;
    cl_object method; /* NIL for a plain function */
};

struct binding_search {
    struct reader reader;
    void (*visit)(struct binding_search *search, const struct binding *binding);
};

/* Those of the symbol and of (setf symbol). */
void bindings_of(struct binding_search *search, cl_object symbol);
/* Those of every package: about a millisecond for 20,000 symbols. */
void bindings_of_all(struct binding_search *search);
/* Changes when code is loaded, and also when a symbol is interned. */
uint64_t bindings_stamp(void);

/* As in defmethod: "area :around (circle)". */
void print_method(struct printed *out, struct reader *reader, cl_object method);

#endif
