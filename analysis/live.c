/* What survived the last collection of each process. Younger objects are neither live nor dead. */
#include "analysis/loader.h"

struct live_part {
    ARRAY(struct loaded_sample) objects; /* by id - 1; a dead one has no bytes */
};

static struct live_part *part_of(struct loader *loader)
{
    void **part = &loader->profile->parts[PART_LIVE];
    if (!*part)
        *part = calloc(1, sizeof(struct live_part));
    return *part;
}

static bool on_object(struct loader *loader, const struct loaded_sample *object, bool is_carried)
{
    struct live_part *part = part_of(loader);
    (void)is_carried;
    return part && ARRAY_PUSH(&part->objects, *object);
}

static bool on_record(struct loader *loader, struct record *record)
{
    struct live_part *part = part_of(loader);
    if (!part || record->type != RECORD_DEATHS)
        return part != NULL;
    msgpack_object_array ids = record_field(record, 2, MSGPACK_OBJECT_ARRAY).via.array;
    for (uint32_t i = 0; i < ids.size; i++) {
        uint64_t id = record_value(record, &ids.ptr[i], part->objects.count + 1);
        if (id)
            part->objects.items[id - 1].bytes = 0;
    }
    return true;
}

static bool on_file_end(struct loader *loader)
{
    struct profile *profile = loader->profile;
    struct live_part *part = part_of(loader);
    struct map last_collections = {0};
    bool ok = part != NULL;
    ARRAY_EACH(collection, &profile->collections)
        ok = ok && map_put(&last_collections, collection->process, collection->time_ns + 1);
    for (size_t i = 0; ok && i < part->objects.count; i++) {
        const struct loaded_sample *object = &part->objects.items[i];
        struct weight weight = {object->stack, object->context, 1, object->bytes, object->objects};
        if (object->bytes > 0 && object->is_selected &&
            object->time_ns < map_get(&last_collections, object->process))
            ok = measure_add(&profile->measures[MEASURE_LIVE], weight, object->variance);
    }
    map_free(&last_collections);
    if (part)
        ARRAY_FREE(&part->objects);
    return ok;
}

static void free_part(void *part)
{
    ARRAY_FREE(&((struct live_part *)part)->objects);
    free(part);
}

const struct part_loader live_loader = {
    .on_record = on_record, .on_object = on_object, .on_file_end = on_file_end, .free = free_part};
