/* Hooks the ways in which libc starts a thread for the host, so that each is sampled from its
 * start. */
#ifndef RUNTIME_PROCESS_LAUNCHES_H
#define RUNTIME_PROCESS_LAUNCHES_H

#include "runtime/handler/probe.h"

extern const struct probe launch_probe;

#endif
