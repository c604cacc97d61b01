/* The nodes that are frames, each with the one in which it is written. The table only grows, so a
 * handler needs no lock. Names are worked out from it later, for the few that are sampled. */
#ifndef LANGUAGES_NIX_HANDLER_SCOPES_H
#define LANGUAGES_NIX_HANDLER_SCOPES_H

#include "languages/host.h"

enum scope_kind {
    SCOPE_FILE,  /* its source is the EvalState */
    SCOPE_BODY,  /* the lambda */
    SCOPE_THUNK, /* the binding, or 0 */
};

typedef uint32_t scope_id; /* 0 is none */

struct scope {
    uintptr_t node;
    uint64_t kind : 2, source : 62;
    scope_id outer; /* always a smaller one */
    scope_id next;  /* in its bucket */
};

/* False when memory ran out. */
bool scopes_prepare(void);
/* 0 when there is no more room. */
scope_id scope_add(struct scope scope);
scope_id scope_of(uintptr_t node);
/* Every id up to this one may be asked for. The last ones may not be filled in yet, or be NULL. */
scope_id scope_count(void);
struct scope *scope_at(scope_id id);
/* Where its frame is kept once it has been named. */
_Atomic rtprof_frame *scope_frame(scope_id id);

#endif
