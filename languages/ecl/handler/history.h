/* Each running bytecode function has a record on ECL's invocation history, which lies in the
 * interpreter's C frame, so its address tells where it belongs. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_HISTORY_H
#define LANGUAGES_ECL_HANDLER_HISTORY_H

#include "languages/ecl/handler/reader.h"

/* Filled in before the plugin is added. */
struct ecl_library {
    cl_env_ptr (*current_environment)(void);
    cl_fixnum (*get_option)(int option);
    const struct cl_core_struct *core;
    const cl_symbol_initializer *symbols; /* those of the library itself; may be NULL */
    const cl_index *symbol_count;
};

extern struct ecl_library ecl;

void history_walk(struct rtprof_walk *walk);
void history_walk_root_end(struct rtprof_walk *walk);

#endif
