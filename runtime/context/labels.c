/* Labels. A change makes a new set, so that a sample needs only the set's id. */
#include <errno.h>
#include <string.h>

#include "runtime/context/handler/context.h"
#include "runtime/context/texts.h"
#include "runtime/context/threads.h"

struct draft {
    uint32_t count;
    size_t size;
    char text[(RTPROF_MAX_LABELS + 1) * 2 * (RTPROF_MAX_LABEL_BYTES + 1)];
};

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

static void append(struct draft *draft, const char *key, const char *value)
{
    char *end = stpcpy(draft->text + draft->size, key) + 1;
    draft->size = (size_t)(stpcpy(end, value) + 1 - draft->text);
    draft->count++;
}

/* `old` with the key's value replaced, or without the key when `value` is NULL. */
static void revise(struct draft *draft, struct label_set old, const char *key, const char *value)
{
    draft->count = 0;
    draft->size = 0;
    for (const char *at = old.text; at && at < old.text + old.size; at = after(after(at))) {
        int order = strcmp(at, key);
        if (value && order >= 0) {
            append(draft, key, value);
            value = NULL;
        }
        if (order != 0)
            append(draft, at, after(at));
    }
    if (value)
        append(draft, key, value);
}

static int change(struct thread_context *context, const char *key, const char *value,
                  enum text_room room)
{
    struct draft draft;
    revise(&draft, context->labels, key, value);
    if (draft.count > RTPROF_MAX_LABELS)
        return RTPROF_ERROR_ARGUMENT;
    struct label_set labels = {.text = draft.count ? draft.text : NULL, .size = draft.size};
    if (draft.count && !context_define_labels(&labels, draft.count, room))
        return RTPROF_ERROR_SYSTEM;
    context_set_labels(context, labels);
    return RTPROF_OK;
}

/* Whatever happens, the key must not keep its old value. */
static int change_or_overflow(struct thread_context *context, const char *key, const char *value)
{
    int status = change(context, key, value, value ? ROOM_USUAL : ROOM_RESERVE);
    if (status == RTPROF_ERROR_SYSTEM &&
        (!value || change(context, key, OVERFLOW_TEXT, ROOM_RESERVE) != RTPROF_OK))
        context_set_labels(context, (struct label_set){0});
    return status;
}

int rtprof_label_set(const char *key, const char *value)
{
    if (!key || !*key || text_is_too_long(key) || strchr(key, '=') ||
        (value && text_is_too_long(value)))
        return RTPROF_ERROR_ARGUMENT;
    int saved = errno;
    struct thread_context *context = context_current();
    int status = context ? change_or_overflow(context, key, value) : RTPROF_ERROR_SYSTEM;
    errno = saved;
    return status;
}

int rtprof_label_clear(const char *key)
{
    if (key)
        return rtprof_label_set(key, NULL);
    if (context_self)
        context_set_labels(context_self, (struct label_set){0});
    return RTPROF_OK;
}

const char *rtprof_label_get(const char *key)
{
    struct label_set labels = key && context_self ? context_self->labels : (struct label_set){0};
    for (const char *at = labels.text; at && at < labels.text + labels.size; at = after(after(at)))
        if (strcmp(at, key) == 0)
            return after(at);
    return NULL;
}
