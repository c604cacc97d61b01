/* Sends messages to a recording's ring from any thread or handler, while another thread may stop
 * it. Everything here is signal-safe. */
#ifndef RUNTIME_HANDLER_SEND_H
#define RUNTIME_HANDLER_SEND_H

#include "runtime/handler/state.h"

/* Needs the recording entered, and puts new definitions first. With `may_wait`, never in a handler
 * or with the world stopped, a full ring gets a second to drain. */
bool recording_send(struct recording *recording, enum ring_priority priority, unsigned type,
                    const struct ring_part *parts, size_t part_count, bool may_wait);
/* Sends a message that is not a sample, and counts it if it is lost. */
bool recording_note(struct recording *recording, unsigned type, const struct ring_part *parts,
                    size_t part_count, bool may_wait);
/* Puts a sentence in the report of every running recording. */
void agent_warn(const char *text);

#endif
