/* Defines each distinct label set and annotation name once. Definitions are never forgotten and
 * share their log with modules, so a program that never repeats a value must not fill it. */
#ifndef RUNTIME_CONTEXT_TEXTS_H
#define RUNTIME_CONTEXT_TEXTS_H

#include <string.h>

#include "runtime/context/handler/context.h"

enum text_room {
    ROOM_USUAL,
    ROOM_RESERVE, /* for what stands in for text that found no room */
};

static inline bool text_is_too_long(const char *text)
{
    return strnlen(text, RTPROF_MAX_LABEL_BYTES + 1) > RTPROF_MAX_LABEL_BYTES;
}

/* Gives `labels` its id, and text that stays. False when there is no room. */
bool context_define_labels(struct label_set *labels, uint32_t count, enum text_room room);
/* An id for FRAME_NAMED, or 0 when there is no room. */
uint32_t context_define_name(const char *name, enum text_room room);

#define OVERFLOW_TEXT "[other]"

#endif
