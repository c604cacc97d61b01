/* Names interpreted procedures and GOOPS methods as samples meet them, within a share of the
 * program's time. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_NAMING_H
#define LANGUAGES_GUILE_HANDLER_NAMING_H

#include "languages/guile/handler/owners.h"
#include "languages/guile/handler/version.h"

/* Whose code a frame of the evaluator runs, by the word in its first slot. NULL when that is no
 * closure any more, or is a new one and a search is under way. */
struct owner *naming_owner_of(scm_t_bits slot, bool is_own_thread);
/* Before a sample is sent, which may be the first in a new method. */
void naming_end_sample(bool is_own_thread);

void naming_start(void);

#endif
