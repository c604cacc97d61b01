/* The hooks on the collector's warning procedure. */
#ifndef GCPROF_WARNING_HOOKS_H
#define GCPROF_WARNING_HOOKS_H

#include "gcprof/collector_functions.h"

/* Does nothing until the collector is found. Needs the agent's lock. */
void warnings_attach(void);

void hooked_set_warn_proc(GC_warn_proc procedure);
GC_warn_proc hooked_get_warn_proc(void);

#endif
