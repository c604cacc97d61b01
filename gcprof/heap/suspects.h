/* Slots that a plugin suspects of keeping too much. A named slot becomes a root, so naming them all
 * would leave nearly everything shared. Only those that are to blame are named. */
#ifndef GCPROF_HEAP_SUSPECTS_H
#define GCPROF_HEAP_SUSPECTS_H

#include "gcprof/heap/child.h"

/* Before the plugins are asked. */
void suspects_prepare(const struct roots *roots);

#endif
