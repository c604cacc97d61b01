/* What librtprof offers the language bindings of its own release, beyond rtprof.h. This is not a
 * public interface. */
#ifndef LIBRARY_BINDINGS_H
#define LIBRARY_BINDINGS_H

#include "base/common.h"
#include "include/rtprof.h"

/* Like rtprof_run with rtprof_cut_at(root), but the root is in place before the first sample can
 * come, so that none starts at the binding's own `function`. */
EXPORTED int rtprof_binding_run(void *(*function)(void *), void *argument, uint64_t root,
                                const struct rtprof_options *options, void **result);

/* Ends the calling thread's rtprof_run from inside its function, which is about to be left. A
 * runtime that overwrites the C stack to reinstate a continuation must call this first. */
EXPORTED void rtprof_binding_leave_run(void);

/* Like rtprof_profile_open(NULL, ...), but an active profile is read as far as it has come. And
 * namesakes keep their one name, since a language tells them apart by file and line. */
EXPORTED int rtprof_binding_open_so_far(enum rtprof_measure measure,
                                        struct rtprof_profile **profile);

struct binding_frame {
    const struct rtprof_function *function;
    int line; /* the one being run, or 0 */
};

/* Like rtprof_stacks, with lines and root first. A stack may come more than once. */
EXPORTED int rtprof_binding_stacks(const struct rtprof_profile *profile,
                                   void (*visit)(const struct binding_frame *frames, size_t depth,
                                                 uint64_t samples, void *state),
                                   void *state);

#endif
