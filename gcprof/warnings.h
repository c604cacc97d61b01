/* The hooks on the collector's warning procedure. */
#ifndef GCPROF_WARNINGS_H
#define GCPROF_WARNINGS_H

#include "gcprof/binding/functions.h"
#include "runtime/handler/probe.h"

extern const struct probe gc_warning_probe;

/* Does nothing until the collector is found. Needs the agent's lock. */
void warnings_attach(void);

void hooked_set_warn_proc(GC_warn_proc procedure);
GC_warn_proc hooked_get_warn_proc(void);

#endif
