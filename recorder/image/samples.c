#include "recorder/image/samples.h"

#include "base/common.h"
#include "recorder/image/live_objects.h"
#include "recorder/image/resident.h"
#include "recorder/image/stacks.h"
#include "recorder/image/threads.h"

static bool is_time_sample(const struct message *message)
{
    return message->type == MESSAGE_CPU || message->type == MESSAGE_WALL;
}

static bool is_within_limits(struct recorder *recorder, const struct message *message,
                             uint64_t time_ns)
{
    const struct settings *settings = &recorder->settings;
    if (settings->duration_ns && excess(time_ns, recorder->start_ns) > settings->duration_ns)
        return false;
    if (!settings->max_samples)
        return true;
    if (recorder->time_samples >= settings->max_samples)
        return false;
    recorder->time_samples += is_time_sample(message);
    recorder->has_reached_limit |= recorder->time_samples >= settings->max_samples;
    return true;
}

static bool parse(const struct message *message, size_t least_payload_size,
                  struct parsed_sample *sample)
{
    const struct sample_head *head = (const void *)message->body;
    if (message->size < sizeof *head || head->depth > 2 * MAX_DEPTH)
        return false;
    size_t payload_at = sizeof *head + head->depth * sizeof(uint64_t);
    if (message->size < payload_at + least_payload_size || head->time_ns > INT64_C(1) << 61)
        return false;
    *sample = (struct parsed_sample){.head = head,
                                     .payload = message->body + payload_at,
                                     .payload_size = message->size - payload_at};
    return true;
}

static uint32_t stack_of(struct image *image, struct image_thread *thread,
                         const struct message *message)
{
    const struct sample_head *head = (const void *)message->body;
    const uint64_t *frames = (const uint64_t *)(head + 1);
    bool is_one_of_all =
        message->type == MESSAGE_ALLOCATION && image->recorder->settings.alloc_interval == 1;
    uint32_t *known = is_one_of_all ? recent_stacks_id(&image->allocating_stacks, head) : NULL;
    if (known && *known)
        return *known;
    uint32_t stack = image_stack(image, thread, head, frames, is_time_sample(message));
    /* Naming a frame may have made the image forget its places, and those stacks with them. */
    if (known && image->allocating_stacks.slots)
        *known = stack;
    return stack;
}

bool sample_accept(struct image *image, const struct message *message, size_t least_payload_size,
                   struct parsed_sample *sample)
{
    if (!parse(message, least_payload_size, sample)) {
        image->is_damaged = true;
        return false;
    }
    const struct sample_head *head = sample->head;
    image->samples_received++;
    struct image_thread *thread = image_thread(image, head->thread);
    /* A collection concerns every thread, whichever one it ran on. */
    if (!thread || (!thread->is_chosen && message->type != MESSAGE_COLLECTION) ||
        !is_within_limits(image->recorder, message, head->time_ns))
        return false;
    image->recorder->samples_accepted++;
    sample->context = image_context(image, thread, head);
    sample->stack = stack_of(image, thread, message);
    return true;
}

/* `fields` begins with the context and the stack. */
static void write_fields(struct image *image, unsigned type, const struct parsed_sample *sample,
                         const uint64_t *fields, size_t count, size_t more_fields)
{
    struct writer *writer = &image->recorder->writer;
    write_timed_numbers(writer, type, count + more_fields, sample->head->time_ns, fields, count);
    writer->samples += !writer->failure;
}

void sample_write_start(struct image *image, unsigned type, const struct parsed_sample *sample,
                        size_t more_fields)
{
    const uint64_t fields[] = {sample->context, sample->stack};
    write_fields(image, type, sample, fields, COUNT_OF(fields), more_fields);
}

/* Most samples weigh one period, which the header implies. */
static void write_time_sample(struct image *image, unsigned type,
                              const struct parsed_sample *sample)
{
    uint64_t hz = image->recorder->settings.hz;
    uint64_t weight_ns = ((const struct time_payload *)sample->payload)->weight_ns;
    bool is_one_period = hz && weight_ns == NS_PER_SECOND / hz;
    sample_write_start(image, type, sample, !is_one_period);
    if (!is_one_period)
        write_uint(&image->recorder->writer, weight_ns);
}

static void write_allocation(struct image *image, const struct parsed_sample *sample)
{
    const struct allocation_payload *allocation = sample->payload;
    struct live_object object = {.address = allocation->address,
                                 .id = ++image->recorder->last_object_id,
                                 .size_bytes = allocation->size_bytes,
                                 .interval_bytes = allocation->interval_bytes,
                                 .stack = sample->stack,
                                 .thread = sample->head->thread,
                                 .labels = sample->head->labels,
                                 .object_type = sample->head->object_type,
                                 .collections_before = image->collections};
    const uint64_t fields[] = {sample->context, sample->stack, object.size_bytes,
                               object.interval_bytes};
    write_fields(image, RECORD_ALLOCATION, sample, fields, COUNT_OF(fields), 0);
    live_objects_add(image, &object);
}

static void write_collection(struct image *image, const struct parsed_sample *sample)
{
    const struct collection_payload *gc = sample->payload;
    const uint64_t fields[] = {gc->number,
                               gc->pause_ns,
                               gc->longest_pause_ns,
                               gc->stop_ns,
                               gc->mark_ns,
                               gc->restart_ns,
                               gc->sweep_ns,
                               gc->heap_bytes,
                               gc->free_bytes,
                               gc->unmapped_bytes,
                               gc->allocated_bytes,
                               gc->reclaimed_bytes,
                               image_resident_bytes(image)};
    image->collections++;
    sample_write_start(image, RECORD_COLLECTION, sample, COUNT_OF(fields));
    write_uints(&image->recorder->writer, fields, COUNT_OF(fields));
}

void image_record_sample(struct image *image, const struct message *message)
{
    struct parsed_sample sample;
    if (message->type == MESSAGE_ALLOCATION) {
        if (sample_accept(image, message, sizeof(struct allocation_payload), &sample))
            write_allocation(image, &sample);
    } else if (message->type == MESSAGE_COLLECTION) {
        if (sample_accept(image, message, sizeof(struct collection_payload), &sample))
            write_collection(image, &sample);
    } else if (sample_accept(image, message, sizeof(struct time_payload), &sample)) {
        write_time_sample(image, message->type == MESSAGE_CPU ? RECORD_CPU : RECORD_WALL, &sample);
    }
}
