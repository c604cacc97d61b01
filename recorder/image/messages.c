#include "recorder/image/messages.h"

#include "base/common.h"
#include "recorder/file/warnings.h"
#include "recorder/image/backlog.h"
#include "recorder/image/extension.h"
#include "recorder/image/frames.h"
#include "recorder/image/held_samples.h"
#include "recorder/image/live_objects.h"
#include "recorder/image/malloc_blocks.h"
#include "recorder/image/mappings.h"
#include "recorder/image/resident.h"
#include "recorder/image/samples.h"
#include "recorder/image/threads.h"

static void handle_message(void *argument, const struct message *message);

static void handle_definition(struct image *image, const struct message *message)
{
    const struct definition_head *head = (const void *)message->body;
    if (head->type == MESSAGE_DEFINITION || map_get(&image->definitions_seen, head->serial))
        return;
    catalog_check(&image->recorder->catalog, map_put(&image->definitions_seen, head->serial, 1));
    handle_message(image, &(struct message){head->type, message->body + sizeof *head,
                                            message->size - sizeof *head});
}

static void handle_module(struct image *image, const struct message *message)
{
    image_map_module(image, (const void *)message->body,
                     message->body + sizeof(struct module_message));
}

static void handle_module_gone(struct image *image, const struct message *message)
{
    image_unmap_module(image, ((const struct module_gone_message *)message->body)->start);
}

static void handle_thread(struct image *image, const struct message *message)
{
    image_name_thread(image, (const void *)message->body);
}

static void handle_thread_end(struct image *image, const struct message *message)
{
    image_end_thread(image, (uint32_t)((const struct thread_message *)message->body)->thread);
}

static void handle_warning(struct image *image, const struct message *message)
{
    recorder_warn(image->recorder, "%s", message->body);
}

static const struct {
    size_t least_size;
    void (*handle)(struct image *image, const struct message *message);
} handlers[] = {
    [MESSAGE_DEFINITION] = {sizeof(struct definition_head), handle_definition},
    [MESSAGE_MODULE] = {sizeof(struct module_message), handle_module},
    [MESSAGE_MODULE_GONE] = {sizeof(struct module_gone_message), handle_module_gone},
    [MESSAGE_NAME] = {sizeof(struct name_message), image_define_name},
    [MESSAGE_LABELS] = {sizeof(struct labels_message), image_define_labels},
    [MESSAGE_THREAD] = {sizeof(struct thread_message), handle_thread},
    [MESSAGE_THREAD_END] = {sizeof(struct thread_message), handle_thread_end},
    [MESSAGE_WARNING] = {0, handle_warning},
    [MESSAGE_DEATHS] = {sizeof(struct deaths_message), live_objects_bury},
    [MESSAGE_MALLOC_DEATH] = {sizeof(struct malloc_death_message), malloc_blocks_bury},
    [MESSAGE_CPU] = {0, image_record_sample},
    [MESSAGE_WALL] = {0, image_record_sample},
    [MESSAGE_ALLOCATION] = {0, image_record_sample},
    [MESSAGE_COLLECTION] = {0, image_record_sample},
    [MESSAGE_MALLOC] = {0, malloc_blocks_add},
};

static void handle_message(void *argument, const struct message *message)
{
    struct image *image = argument;
    unsigned type = message->type;
    if (held_samples_offer(image, message))
        return;
    if (type < COUNT_OF(handlers) && handlers[type].handle &&
        message->size >= handlers[type].least_size) {
        handlers[type].handle(image, message);
        return;
    }
    for (size_t slot = 0; slot < RECORDER_EXTENSIONS; slot++) {
        const struct recorder_extension *extension = image->recorder->extension_table[slot];
        if (extension->on_message && extension->on_message(image, message))
            return;
    }
    image->is_damaged = true;
}

uint64_t image_drain(struct image *image, bool has_ended)
{
    image->resident.is_fresh = false;
    uint64_t drained = backlog_drain(image, has_ended, handle_message);
    if (drained && !has_ended)
        image_note_resident(image);
    if (image->is_damaged)
        recorder_warn(image->recorder,
                      "Process %d left records half written, or wrote over them; some are lost.",
                      image->pid);
    return drained;
}
