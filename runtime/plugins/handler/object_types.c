#include "runtime/plugins/handler/object_types.h"

#include "runtime/handler/send.h"
#include "runtime/plugins/handler/table.h"

bool plugins_know_types(void)
{
    EACH_PLUGIN(i)
        if (plugins[i]->object_type)
            return true;
    return false;
}

const char *plugins_ask_type(const void *object, size_t size)
{
    EACH_PLUGIN(i) {
        const char *type = plugins[i]->object_type ? plugins[i]->object_type(object, size) : NULL;
        if (type)
            return type;
    }
    return NULL;
}

void plugins_settle_type_of(struct thread *thread)
{
    struct plugin_thread *state = plugin_thread_of(thread);
    uintptr_t object = state->untyped_object;
    if (!object)
        return;
    size_t size = state->untyped_size;
    if (!atomic_compare_exchange_strong(&state->untyped_object, &object, 0))
        return;
    struct rtprof_procedure type = {.name = plugins_ask_type((const void *)object, size)};
    struct object_type_message message = {object, FRAME_VALUE(rtprof_frame_named(&type))};
    EACH_RECORDING(recording) {
        if (!recording_enter(recording))
            continue;
        recording_send(recording, RING_ESSENTIAL, MESSAGE_OBJECT_TYPE,
                       &(struct ring_part){&message, sizeof message}, 1, false);
        recording_leave(recording);
    }
}

void plugins_settle_types(void)
{
    EACH_THREAD(thread)
        plugins_settle_type_of(thread);
}

void plugins_forget_untyped(void)
{
    for (struct thread *thread = agent.threads; thread; thread = thread->next)
        plugin_thread_of(thread)->untyped_object = 0;
}

uint32_t plugins_object_type(struct thread *thread, const void *object, size_t size_bytes)
{
    if (!plugins_know_types())
        return 0;
    struct plugin_thread *state = plugin_thread_of(thread);
    plugins_settle_type_of(thread);
    state->untyped_size = size_bytes;
    state->untyped_object = (uintptr_t)object;
    return OBJECT_TYPE_FOLLOWS;
}
