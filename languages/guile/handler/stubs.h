/* Bytecode that belongs to no compiled file: the stubs through which the VM calls primitives, and
 * its builtins. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_STUBS_H
#define LANGUAGES_GUILE_HANDLER_STUBS_H

#include <libguile.h>

#include "include/rtprof/plugin.h"

/* In 2.2 primitives share their stubs, so only the procedure in the frame tells which one runs. */
enum {
    SHARED_STUB = 2
};

/* The frame for a readable instruction, or SHARED_STUB. 0 when it is in no stub. */
rtprof_frame guile_stub_frame(const uint32_t *instruction);
rtprof_frame guile_shared_stub_frame(scm_t_bits procedure, bool is_own_thread);

#endif
