/* The ends of paths: `util.c`, `net/util.c`, and so on up to the whole path. They tell files of one
 * base name apart, and find a file again in a build that was made elsewhere. */
#ifndef ANALYSIS_MODEL_PATH_ENDS_H
#define ANALYSIS_MODEL_PATH_ENDS_H

#include "base/intern.h"

/* Zeroed at first. */
struct path_ends {
    struct intern_table ends;
    struct map owners; /* by end: the one path that has it, or SEVERAL */
};

/* Equal paths must have one address, as a profile's have. False when memory ran out. */
bool path_ends_add(struct path_ends *ends, const char *path);
void path_ends_free(struct path_ends *ends);

/* These point into `path`. */
/* The shortest end that no other path has. */
const char *shortest_own_end(const struct path_ends *ends, const char *path);
/* The longest end that one of the paths has too, or else the base name. */
const char *longest_shared_end(const struct path_ends *ends, const char *path);

#endif
