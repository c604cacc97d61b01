/* Facts about the calling process. Safe in a signal handler. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <sys/resource.h>

#include "base/common.h"

/* As its parent's wait4 would report it: with that of the children which it has waited for. */
static inline uint64_t process_cpu_with_children_ns(void)
{
    struct rusage children = {0};
    getrusage(RUSAGE_CHILDREN, &children);
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) + timeval_ns(children.ru_utime) +
           timeval_ns(children.ru_stime);
}

#endif
