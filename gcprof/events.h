/* Follows the collector's events. */
#ifndef GCPROF_EVENTS_H
#define GCPROF_EVENTS_H

/* Both need the agent's lock. */
void events_attach(void);
void events_detach(void);

#endif
