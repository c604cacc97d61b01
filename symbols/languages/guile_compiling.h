/* Follows a stack from its root, to tell where Guile compiles a file in order to load it. A program
 * that calls the compiler itself is not meant. */
#ifndef SYMBOLS_LANGUAGES_GUILE_COMPILING_H
#define SYMBOLS_LANGUAGES_GUILE_COMPILING_H

#include <string.h>

#include "base/text.h"
#include "formats/schema.h"
#include "symbols/source_line.h"

/* The one frame that stands for all of it. */
#define AUTO_COMPILATION "[auto-compilation]"

enum compiling {
    NOT_COMPILING,
    IN_HANDLER, /* `load` catches the compiler's errors */
    IN_LOADER,
    COMPILING,
    LOADING_FOR_COMPILER, /* a module that the file uses, whose own work is the program's */
};

static inline enum compiling compiling_after(enum compiling state, const struct source_line *callee)
{
    if (!(callee->roles & ROLE_LANGUAGE) || (callee->roles & ROLE_PLUMBING))
        return state;
    const char *name = callee->function;
    if (!(callee->roles & ROLE_LIBRARY))
        return state == COMPILING ? COMPILING : NOT_COMPILING;
    if (strcmp(name, "primitive-load-path") == 0)
        return state >= COMPILING ? LOADING_FOR_COMPILER : IN_LOADER;
    if (state >= IN_LOADER && strcmp(name, "compile-file") == 0)
        return COMPILING;
    if (state >= COMPILING || starts_with(name, "apply-smob/"))
        return state;
    if (state == IN_HANDLER && starts_with(name, "lambda@boot-9.scm"))
        return IN_LOADER;
    bool is_handler = strcmp(name, "with-exception-handler") == 0 || strcmp(name, "catch") == 0;
    return is_handler ? IN_HANDLER : NOT_COMPILING;
}

#endif
