/* The running program's own ELF structures. Crystal exports every method, except from a release
 * build. */
#ifndef LANGUAGES_CRYSTAL_PROGRAM_H
#define LANGUAGES_CRYSTAL_PROGRAM_H

#include <link.h>

#include "arch/crystal.h"

struct program {
    uintptr_t bias;
    struct program_text text;
    const ElfW(Sym) * symbols;
    size_t symbol_count;
    const char *names;
    const ElfW(Rela) * calls;
    size_t call_count;
};

/* False when it has no code or no symbols. */
bool program_read(struct program *program);
/* The stub through which it calls a library's function, or 0. */
uintptr_t program_stub(const struct program *program, const char *name);

#endif
