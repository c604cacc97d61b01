/* Turns bytecode addresses into the ids that calls and lines are counted under. Guile never unloads
 * code, so what is learnt stays true. */
#ifndef LANGUAGES_GUILE_MODULE_PROCEDURES_H
#define LANGUAGES_GUILE_MODULE_PROCEDURES_H

#include "agent/guile_calls.h"
#include "languages/guile/module/extension.h"

/* Loads what the others need from Guile. Call it first, outside any hook. */
void procedures_prepare(void);

/* These two run Scheme code when they meet an address for the first time, and never throw. */
/* NULL for the VM's own trampolines and for the (rtprof) module. */
const struct rtprof_callee *callee_at(const uint32_t *entry);
/* 0 for those too, and for primitives. */
uint32_t line_at(const uint32_t *instruction);

/* Whether `callee_at` has ever been asked about it. */
bool was_counted(const uint32_t *entry);

/* What a hook puts aside while it runs Scheme code of its own. */
struct interlude {
    struct before_mute before;
    uint32_t *ip;
};

struct interlude interlude_begin(void);
void interlude_end(struct interlude interlude);

#endif
