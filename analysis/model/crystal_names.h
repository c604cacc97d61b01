/* Crystal's symbols spell out every type. This gives the names that its programmers write. */
#ifndef ANALYSIS_MODEL_CRYSTAL_NAMES_H
#define ANALYSIS_MODEL_CRYSTAL_NAMES_H

#include <stdbool.h>

bool looks_like_crystal(const char *symbol);

/* `*Socket+@IO::Buffered#write<Slice(UInt8)>:Nil` becomes `Socket#write`, and
 * `~procProc(Nil)@/src/app.cr:49` becomes `proc@app.cr:49`. From malloc; NULL without memory. */
char *crystal_plain(const char *symbol);

#endif
