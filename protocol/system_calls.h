/* Every system call that rtprof makes, itself or through a library, so that a seccomp filter can be
 * judged before it kills for one. tests/recording/test_seccomp.py records with no others allowed.
 */
#ifndef PROTOCOL_SYSTEM_CALLS_H
#define PROTOCOL_SYSTEM_CALLS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SYSTEM_CALL_ARGUMENTS = 6
};

enum call_need {
    NEED_VITAL,  /* by the agent, which cannot even cope with an error */
    NEED_AGENT,  /* by the agent */
    NEED_WALL,   /* by the agent, for wall time */
    NEED_OUTSIDE /* by rt-record, the recorder or a snapshot's process */
};

struct call_argument {
    bool is_known; /* otherwise it may be anything */
    uint32_t value;
};

struct system_call {
    const char *name;
    int number;
    enum call_need need;
    struct call_argument arguments[SYSTEM_CALL_ARGUMENTS];
};

/* Each ends with a row that has no name. */
extern const struct system_call system_calls[];
/* Without these, only the patching of entries is given up. */
extern const struct system_call patching_calls[];

#endif
