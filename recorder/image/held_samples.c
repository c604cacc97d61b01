#include "recorder/image/held_samples.h"

#include "protocol/plugin_messages.h"
#include "recorder/image/samples.h"

static const struct sample_head *head_of(const struct message *sample)
{
    return (const void *)sample->body;
}

static uint64_t object_of(const struct message *sample)
{
    const uint64_t *frames = (const void *)(head_of(sample) + 1);
    return ((const struct allocation_payload *)(frames + head_of(sample)->depth))->address;
}

static void record_and_free(struct image *image, const struct message *sample, uint32_t type)
{
    struct sample_head *head = (struct sample_head *)sample->body;
    head->object_type = type;
    image_record_sample(image, sample);
    free(head);
}

static void release_at(struct image *image, size_t index, uint32_t type)
{
    record_and_free(image, &image->held_samples.items[index], type);
    image->held_samples.count--;
    memmove(&image->held_samples.items[index], &image->held_samples.items[index + 1],
            (image->held_samples.count - index) * sizeof *image->held_samples.items);
}

void held_samples_release(struct image *image)
{
    ARRAY_EACH(sample, &image->held_samples)
        record_and_free(image, sample, 0);
    image->held_samples.count = 0;
}

static void release_object(struct image *image, uint64_t address, uint32_t type)
{
    size_t i = 0;
    while (i < image->held_samples.count && object_of(&image->held_samples.items[i]) != address)
        i++;
    if (i < image->held_samples.count)
        release_at(image, i, type);
}

static void release_thread(struct image *image, uint64_t thread)
{
    size_t i = 0;
    while (i < image->held_samples.count &&
           head_of(&image->held_samples.items[i])->thread != thread)
        i++;
    if (i < image->held_samples.count)
        release_at(image, i, 0);
}

static bool hold(struct image *image, const struct message *message)
{
    const size_t fixed_size = sizeof(struct sample_head) + sizeof(struct allocation_payload);
    const struct sample_head *head = head_of(message);
    if (message->size < fixed_size || head->object_type != OBJECT_TYPE_FOLLOWS)
        return false;
    char *copy = malloc(message->size);
    if (!copy)
        return false;
    struct message sample = {message->type, memcpy(copy, head, message->size), message->size};
    release_thread(image, head->thread);
    if (head_of(&sample)->depth <= (sample.size - fixed_size) / sizeof(uint64_t) &&
        ARRAY_PUSH(&image->held_samples, sample))
        return true;
    free(copy);
    return false;
}

bool held_samples_offer(struct image *image, const struct message *message)
{
    const uint64_t *words = (const void *)message->body;
    const struct object_type_message *typed = (const void *)message->body;
    switch (message->type) {
    case MESSAGE_ALLOCATION:
        return hold(image, message);
    case MESSAGE_OBJECT_TYPE:
        if (message->size < sizeof *typed)
            return false;
        release_object(image, typed->address, (uint32_t)typed->name);
        return true;
    case MESSAGE_DEATHS:
        for (size_t i = 1; image->held_samples.count && i < message->size / sizeof *words; i++)
            release_object(image, words[i], 0);
        return false;
    case MESSAGE_THREAD_END:
        if (message->size >= sizeof(struct thread_message))
            release_thread(image, ((const struct thread_message *)words)->thread);
        return false;
    case MESSAGE_COLLECTION:
    case MESSAGE_MODULE_GONE:
    case MESSAGE_CODE_MOVED:
        held_samples_release(image);
        return false;
    default:
        return false;
    }
}
