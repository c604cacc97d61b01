/* The hooks on the collector's warning procedure. */
#ifndef GCPROF_WARNINGS_H
#define GCPROF_WARNINGS_H

/* All need the agent's lock, and the last two a handover. */
void warnings_hook(void);
void warnings_attach(void);
void warnings_detach(void);

#endif
