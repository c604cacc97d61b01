/* The finished files of a rotating recording. They lie beside the output, named after it and the
 * time at which they began, so that their names sort by
 * age: profile.20240131T235959.999Z.msgpack. */
#ifndef TOOLS_RECORD_ARCHIVE_H
#define TOOLS_RECORD_ARCHIVE_H

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

/* After the output's name: the next file, from before the current one ends until it takes over. */
#define NEXT_FILE_SUFFIX ".next"

struct archive {
    const char *output; /* borrowed */
    int stem_length;    /* of the output without its extension */
    uint64_t limit;     /* of finished files; UINT64_MAX for none */
    uint64_t last_stamp_ms;
    ARRAY(char *) paths; /* oldest first; only with a limit */
};

/* Files that an earlier run left under such names count too, so that restarts fill no disk. */
bool archive_open(struct archive *archive, const char *output, uint64_t limit, struct error *error);
/* Gives the output a finished file's name, after removing the oldest to stay within the limit. It
 * keeps its own name too where the file system has hard links. */
bool archive_add(struct archive *archive, uint64_t start_unix_ns, struct error *error);

#endif
