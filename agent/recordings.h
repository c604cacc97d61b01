/* Starts and stops recordings, and carries them across fork. */
#ifndef AGENT_RECORDINGS_H
#define AGENT_RECORDINGS_H

#include "runtime/handler/state.h"

/* Opening connects a ring to the recorder; samples flow between resume and pause. */
bool recording_open(struct recording *recording, const struct settings *settings,
                    const char *recorder, struct error *error);
bool recording_resume(struct recording *recording, struct error *error);
void recording_pause(struct recording *recording);
void recording_close(struct recording *recording);

/* A child inherits the loader's lock for good, so forks wait a while for a thread of ours that may
 * take it. That needs the first of these, which opening does too. */
bool recordings_prepare(struct error *error);
void forks_hold(void);
void forks_allow(void);

#endif
