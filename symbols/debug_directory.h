/* Searches --debug-dir. Only a file's build id counts, so any names and any layout will do; the
 * usual ones are tried first, since they spare reading the whole directory. */
#ifndef SYMBOLS_DEBUG_DIRECTORY_H
#define SYMBOLS_DEBUG_DIRECTORY_H

#include "base/intern.h"

/* Start with only `path` set. */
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

#endif
