/* Runs a seccomp filter's instructions on a call of ours, as the kernel would. Where it looks at an
 * argument that may be anything, both ways are followed. */
#ifndef PROTOCOL_FILTER_JUDGE_H
#define PROTOCOL_FILTER_JUDGE_H

#include <linux/filter.h>

#include "protocol/system_calls.h"

/* From best to worst. */
enum verdict {
    VERDICT_ALLOWS,
    VERDICT_FAILS,
    VERDICT_KILLS, /* also when it traps, leaves it to another process, or is too hard to follow */
};

enum verdict filter_judge(const struct sock_fprog *filter, const struct system_call *call);

#endif
