/* The queries that librtprof offers the language bindings of its own release, beyond rtprof.h. This
 * is not a public interface. */
#ifndef LIBRARY_QUERIES_H
#define LIBRARY_QUERIES_H

#include "base/common.h"
#include "include/rtprof.h"

/* Like rtprof_profile_open(NULL, ...), but an active profile is read as far as it has come. And
 * namesakes keep their one name, since a language tells them apart by file and line. */
EXPORTED int rtprof_binding_open_so_far(enum rtprof_measure measure,
                                        struct rtprof_profile **profile);

/* The figures of the registered code that starts at `address`, without those of any other that has
 * the same name, file and line. It has no samples if the profile has none. */
EXPORTED int rtprof_binding_function_at(const struct rtprof_profile *profile, uint64_t address,
                                        struct rtprof_function *function);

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
