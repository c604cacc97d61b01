/* What lies at an address in bytecode: a primitive's stub, or a procedure in an ELF image, which is
 * a .go file or was compiled in memory. The address may be garbage. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_CODE_H
#define LANGUAGES_GUILE_HANDLER_CODE_H

#include "include/rtprof/plugin.h"

/* What `compute` gives for `key`, which it is asked once or seldom. Users keep their keys apart. */
uint64_t guile_remember(uint64_t key, uint64_t (*compute)(uint64_t key));

enum {
    NOT_BYTECODE = 0,
    RETURN_TO_C = 1, /* the VM's boot continuation */
};

/* The frame for an address in bytecode, one of those two, or SHARED_STUB. */
rtprof_frame guile_frame_at(uintptr_t address);
/* Whether it lies in a compiled file that has been seen before. */
bool guile_is_known_bytecode(uintptr_t address);
bool guile_is_library_code(uintptr_t address);
bool guile_is_evaluator(uintptr_t address);

#endif
