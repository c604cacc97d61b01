/* Which procedure each piece of code belongs to, where Guile keeps no record of that: the closures
 * that the evaluator makes of a body, and the code of a GOOPS method. Anyone may look things up;
 * only the holder of the lock changes them. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_OWNERS_H
#define LANGUAGES_GUILE_HANDLER_OWNERS_H

#include "languages/host.h"

struct owner {
    _Atomic rtprof_frame frame; /* 0 until a sample needs it */
    char name[HOST_NAME_BYTES];
    char file[HOST_NAME_BYTES];
};

/* Each kind of claim gives way to those before it. */
enum claim_kind {
    CLAIM_COMPILED = 1, /* the address is a method's bytecode, which is never freed */
    CLAIM_BOUND,        /* the procedure is a variable's value, or a method's */
    CLAIM_HELD,         /* it is among a variable's data, or has a name */
    CLAIM_ANONYMOUS,
};

struct claim {
    _Atomic uintptr_t address;
    struct owner *_Atomic owner;
    _Atomic uint32_t next; /* in its bucket */
    uint32_t search;       /* the latest one that found it */
    uint32_t depth;        /* in the procedure's tree, whose root is at 1 */
    uint8_t kind;          /* enum claim_kind */
    bool is_empty_box;     /* for a part that has yet to run */
};

/* Not signal-safe. False when there is no memory. */
bool owners_prepare(void);

struct claim *claim_find(uintptr_t address);
rtprof_frame owner_frame(struct owner *owner);
/* Of top-level forms, and of the procedures that nothing names. */
struct owner *owner_anonymous(void);

/* It never waits. */
bool owners_try_lock(void);
void owners_unlock(void);
/* These need the lock, and return NULL when there is no more room, or a collection has come since
 * the lock was taken. */
struct claim *claim_add(uintptr_t address);
/* For a walk over all of them: the one after `claim`, or the first after NULL. */
struct claim *claim_after(struct claim *claim);
struct owner *owner_named(const char *name, const char *file);

/* After marking: what is about to be freed must not lend its owner to a new closure. */
void owners_forget_unmarked(void);
/* Forgets all closures if a collection has passed unseen, between two recordings. */
void owners_catch_up(void);

#endif
