/* Profiles one thunk from start to table, however the thunk is left. */
#ifndef LIBRARY_RUN_H
#define LIBRARY_RUN_H

#include "base/common.h"
#include "library/options.h"

struct run {
    void *(*function)(void *);
    void *argument;
    uint64_t root; /* the frame that stacks start with, when that is not `function` */
    struct rtprof_options options; /* complete */
    const char *default_name;
    enum rtprof_measure tables[2];
    size_t table_count;
};

/* For statprof and gcprof, which have no status to return: any trouble is one line on stderr. With
 * `can_start` false, api_error says why not. */
void *run_and_report(const char *caller, const struct run *run, bool can_start);

/* The next two are for the language bindings of this release, and are not public. */

/* Like rtprof_run with rtprof_cut_at(root), but the root is in place before the first sample can
 * come, so that none starts at the binding's own `function`. */
EXPORTED int rtprof_binding_run(void *(*function)(void *), void *argument, uint64_t root,
                                const struct rtprof_options *options, void **result);

/* Ends the calling thread's rtprof_run from inside its function, which is about to be left. A
 * runtime that overwrites the C stack to reinstate a continuation must call this first. */
EXPORTED void rtprof_binding_leave_run(void);

/* The ABI lets a function that takes no argument be called with one. */
#define AS_CLOSURE(thunk) ((void *(*)(void *))(void (*)(void))(thunk))

#endif
