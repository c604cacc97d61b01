/* The append-only log of what samples refer to: modules, names, labels. Each recording sends it
 * from its own position ahead of its next sample. So a definition is never lost to a full ring, and
 * a later recording or a forked child gets them all. Everything here is signal-safe. */
#ifndef RUNTIME_HANDLER_DEFINITIONS_H
#define RUNTIME_HANDLER_DEFINITIONS_H

#include "protocol/messages.h"
#include "runtime/handler/state.h"

/* Returns a serial number above 0, or 0 when the log is full, which the report then says. */
uint32_t definitions_add(unsigned type, const struct ring_part *parts, size_t part_count);

/* An id for FRAME_NAMED and for object types, or 0. Each call makes a new one. `file` may
 * be NULL. */
uint32_t definitions_add_name(const char *name, const char *file, uint32_t line, uint32_t roles);
/* The same, with all that `head` can say. */
uint32_t definitions_add_place(const char *name, const char *file, struct name_message head);

/* For a forked child. */
void definitions_drop_pending(void);

/* False when the ring is too full. The recording must be entered. */
bool definitions_send(struct recording *recording);

#endif
