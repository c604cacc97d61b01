/* The plugin for Guile 3.0. It reads the VM's state as it is, and hooks nothing, so it works the
 * same when it is loaded late. Guile never frees or moves code, so what an address means can be
 * kept. */
#ifndef LANGUAGES_GUILE_GUILE_H
#define LANGUAGES_GUILE_GUILE_H

#include <libguile.h>
#include <stdatomic.h>

#include "languages/host.h"

enum {
    GUILE_MEMO_SLOTS = 1 << 13,
    GUILE_MAX_IMAGES = 1 << 14,
};

/* The bytecode of a compiled file. `end` is 0 until the entry is complete. */
struct guile_image {
    uintptr_t start;
    _Atomic uintptr_t end;
};

/* `check` is the key xor the value, so a slot torn by two writers matches nothing. */
struct guile_memo {
    _Atomic uint64_t check, value;
};

/* Mapped, because the collector scans static data. */
struct guile_tables {
    struct guile_memo memos[GUILE_MEMO_SLOTS];
    struct guile_image images[GUILE_MAX_IMAGES];
    _Atomic size_t image_count;
    const struct guile_image *_Atomic evaluator;
};

struct guile {
    struct range library, library_code, library_data, collector;
    struct range call_n; /* scm_call_n, the one way from C into the VM */
    size_t tls_module, tls_words;
    SCM (*subr_name)(SCM subr);
    struct guile_tables *tables;
};

extern struct guile guile;

/* Opcodes, which are fixed for all of 3.0. */
enum {
    OP_HALT = 0,
    OP_INSTRUMENT_ENTRY = 1,
    OP_CALL = 3,
    OP_CALL_LABEL = 4,
    OP_SUBR_CALL = 28,
    OP_ABORT = 33,
};

/* guile_code.c */
/* What `compute` gives for `key`, which it is asked once or seldom. Users keep their keys apart. */
uint64_t guile_remember(uint64_t key, uint64_t (*compute)(uint64_t key));

enum {
    NOT_BYTECODE = 0,
    RETURN_TO_C = 1, /* the VM's boot continuation */
};

/* The frame for an address in bytecode, or one of those two. */
rtprof_frame guile_frame_at(uintptr_t address);
/* Whether it lies in a compiled file that has been seen before. */
bool guile_is_known_bytecode(uintptr_t address);
bool guile_is_evaluator(uintptr_t address);

/* guile_jit.c */
bool guile_step(struct rtprof_step *step);
/* Whether this is where libguile continues after it has called machine code. */
bool guile_is_return_from_jit(uintptr_t address);

/* A Scheme frame: its place on the VM's stack, and in its bytecode. */
struct guile_position {
    const union scm_vm_stack_element *fp;
    uintptr_t ip;
    uintptr_t next_return; /* if the frame returns there, it is a callee that has yet to start */
};

/* Corrects the VM's idea of the innermost frame by the machine code at `pc`. `context` is given
 * when that is the code that was interrupted. */
void guile_locate_in_jit(uintptr_t pc, const ucontext_t *context, struct guile_position *position);

/* guile_stack.c */
void guile_start(void);
void guile_walk(struct rtprof_walk *walk);
uintptr_t guile_mark_cut(void);

/* guile_roots.c */
bool guile_name_object(const void *object, size_t size, char *name, size_t capacity,
                       const void **named);

#endif
