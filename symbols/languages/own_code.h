/* Tells the (rtprof) module's procedures by their names, so that profiles can leave them out. */
#ifndef SYMBOLS_LANGUAGES_OWN_CODE_H
#define SYMBOLS_LANGUAGES_OWN_CODE_H

#include <string.h>

#include "base/text.h"

#define PRIMITIVE_PREFIX "%rtprof-"

/* Either may be NULL. Guile names a source file by its place in the load path. */
static inline bool is_scheme_module_code(const char *name, const char *file)
{
    return (name && starts_with(name, PRIMITIVE_PREFIX)) ||
           (file && (strcmp(file, "rtprof.scm") == 0 ||
                     (starts_with(file, "rtprof/") && strstr(file, ".scm"))));
}

#endif
