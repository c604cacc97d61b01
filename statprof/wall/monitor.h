/* Wall time. A signal would end a blocked system call with EINTR, so a monitor thread looks at the
 * other threads from outside. It records only their time off the processor; readers add the CPU
 * samples. */
#ifndef STATPROF_WALL_MONITOR_H
#define STATPROF_WALL_MONITOR_H

#include "runtime/handler/probe.h"

extern const struct probe wall_probe;

#endif
