/* Begins and ends annotations. Nothing tells us of a longjmp or a throw, so samples check that an
 * annotation's function is still there (handler/annotate.c), and the next call drops the rest. */
#include <errno.h>

#include "runtime/context/handler/context.h"
#include "runtime/context/texts.h"
#include "runtime/context/threads.h"

/* Stacks grow down, so a running function's annotations have frames at or above its callees'. */
static uint32_t count_not_below(const struct thread_context *context, uintptr_t frame)
{
    uint32_t count = context->annotation_count;
    while (count && context->annotations[count - 1].frame < frame)
        count--;
    return count;
}

/* The same frame may be a new call by now: from elsewhere, or one that begins the same again. */
static uint32_t count_still_open(const struct thread_context *context,
                                 const struct annotation *next)
{
    uint32_t count = count_not_below(context, next->frame);
    for (uint32_t i = count; i > 0 && context->annotations[i - 1].frame == next->frame; i--) {
        const struct annotation *old = &context->annotations[i - 1];
        if (old->return_address != next->return_address || old->site == next->site)
            count = i - 1;
    }
    return count;
}

static int define(const char *name, uint32_t *id)
{
    if (!name || !*name || text_is_too_long(name))
        return RTPROF_ERROR_ARGUMENT;
    *id = context_define_name(name, ROOM_USUAL);
    if (*id)
        return RTPROF_OK;
    *id = context_define_name(OVERFLOW_TEXT, ROOM_RESERVE);
    return RTPROF_ERROR_SYSTEM;
}

/* One with a refused name is opened too, unseen, so that its end does not take another's. */
static int open_in(struct thread_context *context, const char *name, struct annotation annotation)
{
    uint32_t count = count_still_open(context, &annotation);
    context->annotation_count = count;
    if (count == RTPROF_MAX_ANNOTATIONS)
        return RTPROF_ERROR_ARGUMENT;
    int status = define(name, &annotation.name);
    context->annotations[count] = annotation;
    context->annotation_count = count + 1;
    return status;
}

static int begin(const char *name, struct annotation annotation)
{
    int saved = errno;
    struct thread_context *context = context_current();
    int status = context ? open_in(context, name, annotation) : RTPROF_ERROR_SYSTEM;
    errno = saved;
    return status;
}

static int end(uintptr_t frame)
{
    struct thread_context *context = context_self;
    if (!context)
        return RTPROF_ERROR_STATE;
    uint32_t count = count_not_below(context, frame);
    bool is_open = count && context->annotations[count - 1].frame == frame;
    context->annotation_count = count - is_open;
    return is_open ? RTPROF_OK : RTPROF_ERROR_STATE;
}

int rtprof_annotation_begin_in(const char *name, const void *frame, const void *return_address)
{
    return begin(name, (struct annotation){.frame = (uintptr_t)frame,
                                           .return_address = (uintptr_t)return_address,
                                           .site = (uintptr_t)__builtin_return_address(0)});
}

int rtprof_annotation_end_in(const void *frame)
{
    return end((uintptr_t)frame);
}

void *rtprof_annotate(const char *name, void *(*function)(void *), void *argument)
{
    struct annotation annotation = {.frame = (uintptr_t)__builtin_frame_address(0),
                                    .return_address = (uintptr_t)__builtin_return_address(0)};
    begin(name, annotation);
    void *result = function ? function(argument) : NULL;
    end(annotation.frame);
    return result;
}
