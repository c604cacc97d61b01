/* The hooks on the collector's warning procedure. */
#ifndef GCPROF_WARNINGS_H
#define GCPROF_WARNINGS_H

#include "runtime/handler/probe.h"

extern const struct probe gc_warning_probe;

#endif
