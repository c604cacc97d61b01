/* The entry points of -finstrument-functions. */
#ifndef STATPROF_CALLS_NATIVE_HOOKS_H
#define STATPROF_CALLS_NATIVE_HOOKS_H

#include "statprof/calls/state.h"

void call_hooks_attach(void);

#endif
