#include "recorder/image/live_objects.h"

#include "base/common.h"
#include "recorder/image/threads.h"

enum {
    MAX_DEATHS_PER_RECORD = 1024
};

/* The caller adds the last field of a move. */
static void write_deaths(struct image *image, enum death_cause cause, const uint32_t *slots,
                         size_t count)
{
    uint64_t ids[MAX_DEATHS_PER_RECORD];
    for (size_t i = 0; i < count; i++) {
        struct live_object *object = &image->live.items[slots[i] - 1];
        ids[i] = object->id;
        object->address = 0;
    }
    image->live_count -= count;
    struct writer *writer = &image->recorder->writer;
    write_record(writer, RECORD_DEATHS, cause == DEATH_MOVED ? 4 : 3);
    write_uint(writer, image->file_id);
    write_uint(writer, cause != DEATH_COLLECTED);
    write_array(writer, count);
    write_uints(writer, ids, count);
}

/* 0 when no sampled object is there. The index gives a value only by taking it out. */
static uint64_t id_at(struct image *image, uint64_t address)
{
    uint32_t slot = address_index_get(&image->live_by_address, address);
    return slot ? image->live.items[slot - 1].id : 0;
}

static void bury_moved(struct image *image, uint64_t from, uint64_t to)
{
    uint32_t slot = address_index_remove(&image->live_by_address, from);
    if (!slot)
        return;
    write_deaths(image, DEATH_MOVED, &slot, 1);
    write_uint(&image->recorder->writer, id_at(image, to));
}

void live_objects_bury(struct image *image, const struct message *message)
{
    const struct deaths_message *head = (const void *)message->body;
    const uint64_t *addresses = (const void *)(head + 1);
    size_t address_count = (message->size - sizeof *head) / sizeof *addresses;
    if (head->cause == DEATH_MOVED && address_count == 2) {
        bury_moved(image, addresses[0], addresses[1]);
        return;
    }
    uint32_t slots[MAX_DEATHS_PER_RECORD];
    size_t count = 0;
    for (size_t i = 0; i < min_u64(address_count, COUNT_OF(slots)); i++) {
        slots[count] = address_index_remove(&image->live_by_address, addresses[i]);
        if (slots[count])
            __builtin_prefetch(&image->live.items[slots[count++] - 1], 1);
    }
    if (count)
        write_deaths(image, head->cause == DEATH_COLLECTED ? DEATH_COLLECTED : DEATH_FREED, slots,
                     count);
}

/* Slots are taken in turn, so that memory is written in order, which matters when every object is
 * recorded. Until a quarter are free the array grows, which keeps the search short.
 * Returns an index + 1, or 0. */
static uint32_t take_slot(struct image *image)
{
    if (4 * image->live_count >= 3 * image->live.count)
        return ARRAY_PUSH(&image->live, (struct live_object){0}) ? (uint32_t)image->live.count : 0;
    uint32_t slot = image->last_live_slot;
    do
        slot = slot < image->live.count ? slot + 1 : 1;
    while (image->live.items[slot - 1].address);
    return image->last_live_slot = slot;
}

void live_objects_add(struct image *image, const struct live_object *object)
{
    /* Only a damaged ring has address 0, which marks a free slot here. */
    if (!object->address)
        return;
    uint32_t slot = take_slot(image);
    uint32_t replaced;
    if (!catalog_check(
            &image->recorder->catalog,
            slot && address_index_put(&image->live_by_address, object->address, slot, &replaced)))
        return;
    image->live.items[slot - 1] = *object;
    image->live_count++;
    /* An address that is given out again proves a death that went unreported. */
    if (replaced)
        write_deaths(image, DEATH_FREED, &replaced, 1);
}

static uint32_t carry_stack(struct recorder *recorder, const catalog_stacks *old_stacks,
                            uint32_t old)
{
    recorder->carried_places.count = 0;
    for (; old; old = old_stacks->items[old - 1].parent)
        if (!catalog_check(&recorder->catalog,
                           ARRAY_PUSH(&recorder->carried_places, old_stacks->items[old - 1].place)))
            return 0;
    uint32_t stack = 0;
    for (size_t i = recorder->carried_places.count; i > 0; i--)
        stack =
            catalog_write_stack(&recorder->catalog, stack, recorder->carried_places.items[i - 1]);
    return stack;
}

uint32_t live_object_carry(struct image *image, struct live_object *object,
                           const catalog_stacks *old_stacks)
{
    /* Objects of threads that have ended share a nameless one. */
    uint32_t tid = map_get(&image->threads, object->thread) ? object->thread : 0;
    struct image_thread *thread = image_thread(image, tid);
    struct sample_head head = {
        .labels = object->labels, .object_type = object->object_type, .cpu = UNKNOWN_CPU};
    object->stack = carry_stack(image->recorder, old_stacks, object->stack);
    return thread ? image_context(image, thread, &head) : 0;
}

void live_objects_carry_over(struct image *image, const catalog_stacks *old_stacks)
{
    struct recorder *recorder = image->recorder;
    ARRAY_EACH(object, &image->live) {
        uint32_t context = object->address ? live_object_carry(image, object, old_stacks) : 0;
        if (!context)
            continue;
        object->id = ++recorder->last_object_id;
        uint64_t fields[] = {context, object->stack, object->size_bytes, object->interval_bytes,
                             image->collections - object->collections_before};
        write_numbers(&recorder->writer, RECORD_CARRIED, fields, COUNT_OF(fields));
    }
}
