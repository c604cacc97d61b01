#include "recorder/image/malloc_blocks.h"

#include "base/common.h"
#include "recorder/image/live_objects.h"
#include "recorder/image/samples.h"

struct malloc_block {
    struct live_object object;
    uint64_t time_ns;
};

static uint64_t file_time_us(const struct image *image, uint64_t time_ns)
{
    return excess(time_ns, image->recorder->writer.start_ns) / NS_PER_US;
}

static void write_block(struct image *image, unsigned type, uint64_t time_us, uint32_t context,
                        struct live_object *object)
{
    const uint64_t fields[] = {time_us, context, object->stack, object->size_bytes,
                               object->interval_bytes};
    object->id = ++image->recorder->last_block_id;
    write_numbers(&image->recorder->writer, type, fields, COUNT_OF(fields));
}

static void bury(struct image *image, uint64_t address, uint64_t time_ns)
{
    struct malloc_block *block = (void *)map_remove(&image->malloc_blocks, address);
    if (!block)
        return;
    const uint64_t fields[] = {file_time_us(image, time_ns), block->object.id};
    write_numbers(&image->recorder->writer, RECORD_MALLOC_FREE, fields, COUNT_OF(fields));
    free(block);
}

void malloc_blocks_add(struct image *image, const struct message *message)
{
    struct parsed_sample sample;
    if (!sample_accept(image, message, sizeof(struct allocation_payload), &sample))
        return;
    const struct allocation_payload *allocation = sample.payload;
    /* An address that is given out again proves a death that went unreported. */
    bury(image, allocation->address, sample.head->time_ns);
    struct malloc_block *block = malloc(sizeof *block);
    bool ok = block && map_put(&image->malloc_blocks, allocation->address, (uintptr_t)block);
    catalog_check(&image->recorder->catalog, ok);
    if (!ok) {
        free(block);
        return;
    }
    *block = (struct malloc_block){{.size_bytes = allocation->size_bytes,
                                    .interval_bytes = allocation->interval_bytes,
                                    .stack = sample.stack,
                                    .thread = sample.head->thread,
                                    .labels = sample.head->labels},
                                   sample.head->time_ns};
    write_block(image, RECORD_MALLOC, file_time_us(image, block->time_ns), sample.context,
                &block->object);
    image->recorder->writer.samples += !image->recorder->writer.failure;
}

void malloc_blocks_bury(struct image *image, const struct message *message)
{
    const struct malloc_death_message *death = (const void *)message->body;
    const struct malloc_block *block = (void *)map_get(&image->malloc_blocks, death->address);
    /* realloc reports late, when a younger block may have the address. */
    if (block && block->time_ns <= death->time_ns)
        bury(image, death->address, death->time_ns);
}

void malloc_blocks_carry_over(struct image *image, const catalog_stacks *old_stacks)
{
    MAP_EACH(entry, &image->malloc_blocks) {
        struct malloc_block *block = (void *)entry->value;
        uint32_t context = live_object_carry(image, &block->object, old_stacks);
        uint64_t age_ns = excess(image->recorder->writer.start_ns, block->time_ns);
        if (context)
            write_block(image, RECORD_MALLOC_CARRIED, age_ns / NS_PER_US, context, &block->object);
    }
}

void malloc_blocks_free(struct image *image)
{
    MAP_EACH(entry, &image->malloc_blocks)
        free((void *)entry->value);
    map_free(&image->malloc_blocks);
}
