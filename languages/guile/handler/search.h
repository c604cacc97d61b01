/* Finds the owners of the evaluator's closures. An interpreted procedure is a tree of closures,
 * which grows as its parts first run, and none points to its parent. So a search starts from all
 * that can have a name, and goes down. Signal-safe, under the lock of the owners. */
#ifndef LANGUAGES_GUILE_HANDLER_SEARCH_H
#define LANGUAGES_GUILE_HANDLER_SEARCH_H

#include "languages/guile/handler/values.h"

/* Not signal-safe. False when there is no memory. */
bool search_prepare(void);
/* Whether the evaluator made it: a procedure, or a part of one. */
bool is_evaluator_closure(struct value value);
void search_owners(bool is_own_thread);
/* Much quicker: finds only the new parts of procedures that are known. */
void search_growth(bool is_own_thread);
/* After a search that did not reach `closure`: gives it and its parts to the anonymous owner. */
void search_give_up_on(struct value closure);

#endif
