/* An object's type arrives after its sample, and the file wants both in one record. Each thread has
 * at most one sample waiting. It goes without a type when something that depends on it
 * comes first. */
#include "recorder/code/hosts.h"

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

static void release_at(held_samples *held, struct image *image, size_t index, uint32_t type)
{
    record_and_free(image, &held->items[index], type);
    held->count--;
    memmove(&held->items[index], &held->items[index + 1],
            (held->count - index) * sizeof *held->items);
}

void held_samples_release(held_samples *held, struct image *image)
{
    ARRAY_EACH(sample, held)
        record_and_free(image, sample, 0);
    held->count = 0;
}

static void release_object(held_samples *held, struct image *image, uint64_t address, uint32_t type)
{
    size_t i = 0;
    while (i < held->count && object_of(&held->items[i]) != address)
        i++;
    if (i < held->count)
        release_at(held, image, i, type);
}

static void release_thread(held_samples *held, struct image *image, uint64_t thread)
{
    size_t i = 0;
    while (i < held->count && head_of(&held->items[i])->thread != thread)
        i++;
    if (i < held->count)
        release_at(held, image, i, 0);
}

static bool hold(held_samples *held, struct image *image, const struct message *message)
{
    const size_t fixed_size = sizeof(struct sample_head) + sizeof(struct allocation_payload);
    const struct sample_head *head = head_of(message);
    if (message->size < fixed_size || head->object_type != OBJECT_TYPE_FOLLOWS)
        return false;
    char *copy = malloc(message->size);
    if (!copy)
        return false;
    struct message sample = {message->type, memcpy(copy, head, message->size), message->size};
    release_thread(held, image, head->thread);
    if (head_of(&sample)->depth <= (sample.size - fixed_size) / sizeof(uint64_t) &&
        ARRAY_PUSH(held, sample))
        return true;
    free(copy);
    return false;
}

bool held_samples_offer(held_samples *held, struct image *image, const struct message *message)
{
    const uint64_t *words = (const void *)message->body;
    const struct object_type_message *typed = (const void *)message->body;
    switch (message->type) {
    case MESSAGE_ALLOCATION:
        return hold(held, image, message);
    case MESSAGE_OBJECT_TYPE:
        if (message->size < sizeof *typed)
            return false;
        release_object(held, image, typed->address, (uint32_t)typed->name);
        return true;
    case MESSAGE_DEATHS:
        for (size_t i = 1; held->count && i < message->size / sizeof *words; i++)
            release_object(held, image, words[i], 0);
        return false;
    case MESSAGE_THREAD_END:
        if (message->size >= sizeof(struct thread_message))
            release_thread(held, image, ((const struct thread_message *)words)->thread);
        return false;
    case MESSAGE_COLLECTION:
    case MESSAGE_MODULE_GONE:
    case MESSAGE_CODE_MOVED:
        held_samples_release(held, image);
        return false;
    default:
        return false;
    }
}
