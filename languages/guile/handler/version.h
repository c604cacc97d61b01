/* What differs between Guile 3.0 and 2.2. The plugin is compiled once with the headers of each. */
#ifndef LANGUAGES_GUILE_HANDLER_VERSION_H
#define LANGUAGES_GUILE_HANDLER_VERSION_H

#include <libguile.h>

#if SCM_MAJOR_VERSION == 3

#define GUILE_SERIES "3.0"

/* Opcodes, which are fixed for a whole series. */
enum {
    OP_HALT = 0,
    OP_INSTRUMENT_ENTRY = 1,
    OP_CALL = 3,
    OP_CALL_LABEL = 4,
    OP_SUBR_CALL = 28,
    OP_ABORT = 33,
};

enum {
    FRAME_WORDS = 3, /* the last two are the return address and the distance to the caller */
    FIRST_FIELD = 1, /* the word of a struct */
    CLASS_SUBCLASSES = 10,
};

typedef scm_thread vm_thread;

static inline const struct scm_vm *vm_of(const vm_thread *thread)
{
    return &thread->vm;
}

/* It lies in the native frame of the innermost scm_call_n. */
static inline uintptr_t jump_buffer_of(const struct scm_vm *vm)
{
    return (uintptr_t)vm->registers;
}

#else

#include <libguile/frames.h>
#include <libguile/programs.h>
#include <libguile/vm.h>

#define GUILE_SERIES "2.2"

enum {
    OP_HALT = 0,
    OP_INSTRUMENT_ENTRY = -1, /* there is none */
    OP_CALL = 1,
    OP_CALL_LABEL = 2,
    OP_SUBR_CALL = 10,
    OP_ABORT = 16,
};

enum {
    FRAME_WORDS = 2,
    FIRST_FIELD = 2,
    CLASS_SUBCLASSES = 11,
};

typedef scm_i_thread vm_thread;

static inline const struct scm_vm *vm_of(const vm_thread *thread)
{
    return thread->vp;
}

static inline uintptr_t jump_buffer_of(const struct scm_vm *vm)
{
    return (uintptr_t)vm->resumable_prompt_cookie;
}

#endif

#endif
