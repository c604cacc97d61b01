/* The types of sampled objects. A runtime tags an object only after the collector has returned it,
 * so each thread's latest one waits here: for the thread's next sample, the end of marking or the
 * end of the recording. The recorder keeps the sample back until then. */
#ifndef RUNTIME_PLUGINS_HANDLER_OBJECT_TYPES_H
#define RUNTIME_PLUGINS_HANDLER_OBJECT_TYPES_H

#include "runtime/handler/thread.h"

bool plugins_know_types(void);
/* The first plugin's answer, or NULL. */
const char *plugins_ask_type(const void *object, size_t size);

/* Returns the sample's `object_type`. */
uint32_t plugins_object_type(struct thread *thread, const void *object, size_t size_bytes);
void plugins_settle_type_of(struct thread *thread);
void plugins_settle_types(void);
/* For objects that may have been collected since. */
void plugins_forget_untyped(void);

#endif
