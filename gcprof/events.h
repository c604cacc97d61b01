/* Follows the collector's events. */
#ifndef GCPROF_EVENTS_H
#define GCPROF_EVENTS_H

/* All need the agent's lock, and the last two a handover. */
void events_hook(void);
void events_attach(void);
void events_detach(void);

#endif
