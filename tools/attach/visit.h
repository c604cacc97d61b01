/* rt-record's side of a visit: see protocol/visit.h. */
#ifndef TOOLS_ATTACH_VISIT_H
#define TOOLS_ATTACH_VISIT_H

#include "recorder/server.h"
#include "tools/attach/cargo.h"
#include "tools/attach/layout.h"

struct visit {
    struct target target;
    struct layout layout;
    struct server *server; /* that the agent may need while it is waited for, or NULL */
    int link;              /* ready to read once the agent has left; -1 before it has come */
    size_t earlier_visitors;
    ARRAY(struct offered_stack) offered_stacks;
};

/* Returns once the agent has carried out the cargo's order. Call entry_survey first. */
bool visit_begin(struct visit *visit, struct cargo *cargo, struct error *error);
/* Waits for an answer, and fails with the problem that it tells of. */
bool visit_await_answer(struct visit *visit, struct error *error);
/* Tells the agent to leave, and waits for that. False when it has not confirmed it, as in a process
 * that is stopped; it still leaves when it can. */
bool visit_end(struct visit *visit);

#endif
