/* What differs between Guile 3.0 and 2.2. The plugin is compiled once with the headers of each. */
#ifndef LANGUAGES_GUILE_HANDLER_VERSION_H
#define LANGUAGES_GUILE_HANDLER_VERSION_H

#include <libguile.h>
#include <stdbool.h>

#if SCM_MAJOR_VERSION == 3

#define GUILE_SERIES "3.0"

/* Opcodes, which are fixed for a whole series. */
enum {
    OP_HALT = 0,
    OP_INSTRUMENT_ENTRY = 1,
    OP_CALL = 3,
    OP_CALL_LABEL = 4,
    OP_MOV = 20,
    OP_SUBR_CALL = 28,
    OP_ABORT = 33,
    OP_HANDLE_INTERRUPTS = 39,
    OP_SCM_REF_IMMEDIATE = 71,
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

static inline bool starts_function(uint32_t word)
{
    return word == OP_INSTRUMENT_ENTRY;
}

/* Which word of its closure the instruction that ends at `last` loads, or 0. */
static inline size_t closure_word_loaded_by(const uint32_t *last)
{
    return (*last & 0xff) == OP_SCM_REF_IMMEDIATE ? *last >> 24 : 0;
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
    OP_ABORT = 16,
    OP_ASSERT_NARGS_GE = 22,
    OP_ASSERT_NARGS_EE_LOCALS = 29,
    OP_MOV = 48,
    OP_FREE_REF = 55,
    OP_HANDLE_INTERRUPTS = 183,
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

/* With a check of a few arguments. */
static inline bool starts_function(uint32_t word)
{
    return (word & 0xf00ff) == OP_ASSERT_NARGS_EE_LOCALS || (word & ~0xf00U) == OP_ASSERT_NARGS_GE;
}

static inline size_t closure_word_loaded_by(const uint32_t *last)
{
    return (last[-1] & 0xff) == OP_FREE_REF && !(*last & 0xff) ? 2 + (*last >> 8) : 0;
}

#endif

#endif
