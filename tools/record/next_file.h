/* The file that is to take the output's name. It is made beside it, so that the name changes hands
 * in one step. */
#ifndef TOOLS_RECORD_NEXT_FILE_H
#define TOOLS_RECORD_NEXT_FILE_H

#include <limits.h>

#include "base/output_file.h"
#include "tools/record/archive.h"

struct next_file {
    char path[PATH_MAX + sizeof NEXT_FILE_SUFFIX];
    struct output_file file;
};

/* It gets the owner, group, mode and access list of `output`, and is at no moment open to more
 * users than that is. It must not move afterwards. */
bool next_file_open(struct next_file *next, const struct output_file *output, struct error *error);

#endif
