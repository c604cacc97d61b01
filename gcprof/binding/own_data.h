/* Keeps the profiler's static data out of the collector's roots. It would add to every
 * collection, and to the root size by which the collector paces itself.
 *
 * GC_exclude_static_roots aborts when its small table is full, so the collector's list of modules
 * is filtered instead. */
#ifndef GCPROF_BINDING_OWN_DATA_H
#define GCPROF_BINDING_OWN_DATA_H

/* Both need the agent's lock. */
void own_data_hide(void);
void own_data_show(void);

#endif
