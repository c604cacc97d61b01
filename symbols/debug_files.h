/* Finds the file that holds a module's symbols and DWARF. Each search returns a descriptor, or -1,
 * and takes only a file of the module's own build. Build ids are in hex. */
#ifndef SYMBOLS_DEBUG_FILES_H
#define SYMBOLS_DEBUG_FILES_H

#include <gelf.h>
#include <stdbool.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

enum debug_content {
    DEBUG_NOTHING,
    DEBUG_SYMBOLS,
    DEBUG_DWARF,
};

int open_with_build_id(const char *path, const char *build_id);
enum debug_content debug_content_of(int fd);
bool debug_is_zstd(int fd);
/* NULL when there is none. */
Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* DIRECTORY/.build-id/ab/cdef.debug */
int debug_file_by_build_id(const char *directory, const char *build_id);
/* For the module that is open as `fd`: the system's by build id, or the one that its debug link
 * names. Never goes to the network. */
int debug_file_installed(int fd, const char *path);

#endif
