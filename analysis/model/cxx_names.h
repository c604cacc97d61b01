/* Makes C++ names short enough to read. It works on the demangler's text, and on what gcc writes
 * in DWARF. Results are from malloc, or NULL when memory ran out. */
#ifndef ANALYSIS_MODEL_CXX_NAMES_H
#define ANALYSIS_MODEL_CXX_NAMES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_MARKS = 4
};

/* Places in a name that must stay visible, because its namesakes differ there. */
struct marks {
    size_t offsets[MAX_MARKS];
    size_t count;
};

bool looks_like_cxx(const char *name);

/* Without what says nothing: `(anonymous namespace)::load()::{lambda()#1}::operator()` becomes
 * `load::lambda`. */
char *cxx_plain(const char *text);

/* `plain` is a name, which ends at `name_length`, and then its parameters. A long name loses its
 * template arguments, and any name its parameters, except where they are marked. */
char *cxx_shorten(const char *plain, size_t name_length, const struct marks *marks);

#endif
