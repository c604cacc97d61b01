/* The sampled objects that are still alive. The agent knows them by address; the file, which holds
 * no addresses of objects, by the order of their records. */
#include "analysis/record/recorder.h"
#include "base/common.h"

enum {
    MAX_DEATHS_PER_RECORD = 1024,
    PREFETCH_DISTANCE = 4
};

/* Returns the object's id. */
static uint64_t release_slot(struct image *image, uint32_t slot)
{
    struct live_object *object = &image->live.items[slot - 1];
    object->address = 0;
    catalog_check(&image->recorder->catalog, ARRAY_PUSH(&image->free_live_slots, slot));
    return object->id;
}

static void write_deaths(struct image *image, bool freed_by_hand, const uint64_t *addresses,
                         size_t address_count)
{
    uint32_t slots[MAX_DEATHS_PER_RECORD];
    size_t count = 0;
    for (size_t i = 0; i < min_u64(address_count, COUNT_OF(slots)); i++) {
        slots[count] = address_index_remove(&image->live_by_address, addresses[i]);
        if (slots[count])
            __builtin_prefetch(&image->live.items[slots[count++] - 1], 1);
    }
    if (!count)
        return;
    struct writer *writer = &image->recorder->writer;
    write_record(writer, RECORD_DEATHS, 3);
    write_uint(writer, image->file_id);
    write_uint(writer, freed_by_hand);
    write_array(writer, count);
    for (size_t i = 0; i < count; i++)
        write_uint(writer, release_slot(image, slots[i]));
}

void live_objects_bury(struct image *image, const struct message *message)
{
    const struct deaths_message *head = (const void *)message->body;
    write_deaths(image, head->cause == DEATH_FREED, (const uint64_t *)(head + 1),
                 (message->size - sizeof *head) / sizeof(uint64_t));
}

void live_objects_add(struct image *image, struct live_object object)
{
    /* Only a damaged ring has address 0, which marks a free slot here. */
    if (!object.address)
        return;
    /* An address that is given out again proves a death that went unreported. */
    write_deaths(image, true, &object.address, 1);
    uint64_t slot = 0;
    if (image->free_live_slots.count) {
        const uint32_t *free_slots = image->free_live_slots.items;
        size_t left = --image->free_live_slots.count;
        slot = free_slots[left];
        image->live.items[slot - 1] = object;
        /* Free slots are scattered, and with every object recorded their misses are the
         * main cost. */
        __builtin_prefetch(&image->live.items[free_slots[excess(left, PREFETCH_DISTANCE)] - 1], 1);
    } else if (ARRAY_PUSH(&image->live, object)) {
        slot = image->live.count;
    }
    catalog_check(&image->recorder->catalog,
                  slot &&
                      address_index_add(&image->live_by_address, object.address, (uint32_t)slot));
}

static uint32_t carry_stack(struct recorder *recorder, const catalog_stacks *old_stacks,
                            uint32_t old)
{
    recorder->frames.count = 0;
    for (; old; old = old_stacks->items[old - 1].parent)
        if (!catalog_check(&recorder->catalog,
                           ARRAY_PUSH(&recorder->frames, old_stacks->items[old - 1].place)))
            return 0;
    uint32_t stack = 0;
    for (size_t i = recorder->frames.count; i > 0; i--)
        stack =
            catalog_write_stack(&recorder->catalog, stack, (uint32_t)recorder->frames.items[i - 1]);
    return stack;
}

void live_objects_carry_over(struct image *image, const catalog_stacks *old_stacks)
{
    struct recorder *recorder = image->recorder;
    ARRAY_EACH(object, &image->live) {
        /* Objects of threads that have ended share a nameless one. */
        uint32_t tid = map_get(&image->threads, object->thread) ? object->thread : 0;
        struct image_thread *thread = object->address ? image_thread(image, tid) : NULL;
        if (!thread)
            continue;
        struct sample_head head = {
            .labels = object->labels, .object_type = object->object_type, .cpu = UNKNOWN_CPU};
        object->id = ++recorder->last_object_id;
        object->stack = carry_stack(recorder, old_stacks, object->stack);
        uint64_t fields[] = {image_context(image, thread, &head), object->stack, object->size_bytes,
                             object->interval_bytes,
                             image->collections - object->collections_before};
        write_numbers(&recorder->writer, RECORD_CARRIED, fields, COUNT_OF(fields));
    }
}
