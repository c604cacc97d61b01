/* Finds the file that holds a module's symbols and DWARF. Each search returns a descriptor, or -1,
 * and takes only a file of the module's own build. Build ids are in hex. */
#ifndef SYMBOLS_DEBUG_FILES_H
#define SYMBOLS_DEBUG_FILES_H

#include "base/error.h"
#include "base/intern.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

enum debug_content {
    DEBUG_NOTHING,
    DEBUG_SYMBOLS,
    DEBUG_DWARF,
};

/* debug_files.c */
bool build_id_is_valid(const char *build_id);
/* Only a regular file, since the path may come from a profile. */
int open_regular_file(const char *path);
int open_with_build_id(const char *path, const char *build_id);
enum debug_content debug_content_of(int fd);
/* DIRECTORY/.build-id/ab/cdef.debug */
int debug_file_by_build_id(const char *directory, const char *build_id);
/* For the module that is open as `fd`: the system's by build id, or the one that its debug link
 * names. Never goes to the network. */
int debug_file_installed(int fd, const char *path);

/* debug_directory.c: a directory of debug files in any layout. Start with only `path` set. */
struct debug_directory {
    const char *path;
    bool is_indexed, is_too_large;
    struct intern_table build_ids, paths;
    struct map best; /* by build id: content and path */
};

int debug_directory_find(struct debug_directory *directory, const char *module_path,
                         const char *build_id);
/* After a search in vain: a file that has the module's name but another build id, or NULL. */
const char *debug_directory_namesake(const struct debug_directory *directory,
                                     const char *module_path);
void debug_directory_free(struct debug_directory *directory);

/* debuginfod.c */
/* Asks the servers in DEBUGINFOD_URLS, if there are any. Leaves a message in `trouble`, and asks no
 * more, when they fail in any other way than by not having the file. */
int debuginfod_fetch(const char *build_id, struct error *trouble);

#endif
