#include "recorder/code/registered_code.h"

#include "base/common.h"
#include "protocol/plugin_messages.h"
#include "recorder/code/perf_map.h"
#include "recorder/image/mappings.h"

struct host_state {
    code_table code;
    struct map uploads; /* serial to struct code_image *, while parts are arriving */
    struct perf_map perf_map;
    bool has_named; /* places from `code`, or for want of it, may be cached */
};

static struct host_state *state_of(struct image *image)
{
    return extension_state(image->recorder, &image->extensions[RECORDS_PLUGINS],
                           sizeof(struct host_state));
}

static void note_code_changed(struct image *image, struct host_state *state)
{
    if (state->has_named)
        image_forget_places(image);
    state->has_named = false;
}

static void add_range(struct image *image, struct host_state *state, struct code_range range)
{
    catalog_check(&image->recorder->catalog, code_table_add(&state->code, range));
    note_code_changed(image, state);
}

static bool add_code(struct image *image, struct host_state *state, const struct message *message)
{
    const struct code_message *code = (const void *)message->body;
    uint32_t place = (uint32_t)map_get(&image->names, code->name);
    add_range(image, state, (struct code_range){code->start, code->size, place, NULL});
    return true;
}

static bool name_native(struct image *image, struct host_state *state,
                        const struct message *message)
{
    const struct code_message *code = (const void *)message->body;
    const struct mapping *mapping = image_mapping_at(image, code->start);
    uint32_t place = (uint32_t)map_get(&image->names, code->name);
    (void)state;
    if (!mapping || !place)
        return true;
    struct object_file *file = mapping->file;
    struct given_range range = {code->start - mapping->bias, code->size, place};
    catalog_check(&image->recorder->catalog, given_names_add(&file->given, file->symbols, range));
    map_free(&file->places);
    image_forget_places(image);
    return true;
}

static bool move_code(struct image *image, struct host_state *state, const struct message *message)
{
    const struct code_moved_message *move = (const void *)message->body;
    struct code_range range;
    if (!code_table_take(&state->code, move->old_start, &range))
        return true;
    note_code_changed(image, state);
    range.start = move->new_start;
    if (range.start)
        add_range(image, state, range);
    else
        code_image_free(range.image);
    return true;
}

static bool add_part(struct image *image, struct host_state *state, const struct message *message)
{
    const struct image_part_message part = *(const struct image_part_message *)message->body;
    if (part.size > message->size - sizeof part || !part.image_size ||
        part.image_size > MAX_IMAGE_BYTES)
        return false;
    struct code_image *upload = (struct code_image *)map_get(&state->uploads, part.serial);
    if (!upload) {
        upload = code_image_new(part.image_size);
        if (!catalog_check(&image->recorder->catalog,
                           upload && map_put(&state->uploads, part.serial, (uintptr_t)upload))) {
            code_image_free(upload);
            return true;
        }
    }
    return code_image_put(upload, part.offset, message->body + sizeof part, part.size);
}

static bool add_image(struct image *image, struct host_state *state, const struct message *message)
{
    const struct image_message *head = (const void *)message->body;
    struct catalog *catalog = &image->recorder->catalog;
    struct code_image *upload = (struct code_image *)map_remove(&state->uploads, head->serial);
    if (!upload)
        return false;
    size_t size = code_image_finish(upload, (const char *)(head + 1));
    catalog_check(catalog, size != 0);
    if (size)
        add_range(image, state, (struct code_range){head->start, size, 0, upload});
    else
        code_image_free(upload);
    return true;
}

static bool name_code(struct image *image, struct host_state *state, const struct message *message)
{
    const struct code_named_message *head = (const void *)message->body;
    const struct code_range *range = code_table_find(&state->code, head->address);
    if (!range || !range->image)
        return true;
    catalog_check(
        &image->recorder->catalog,
        code_image_name(range->image, head->address - range->start, (const char *)(head + 1)));
    note_code_changed(image, state);
    return true;
}

static bool on_message(struct image *image, const struct message *message)
{
    static const struct {
        unsigned type;
        size_t least_size;
        bool (*handle)(struct image *, struct host_state *, const struct message *);
    } handlers[] = {
        {MESSAGE_CODE, sizeof(struct code_message), add_code},
        {MESSAGE_NATIVE_NAME, sizeof(struct code_message), name_native},
        {MESSAGE_CODE_MOVED, sizeof(struct code_moved_message), move_code},
        {MESSAGE_IMAGE_PART, sizeof(struct image_part_message), add_part},
        {MESSAGE_IMAGE, sizeof(struct image_message), add_image},
        {MESSAGE_CODE_NAMED, sizeof(struct code_named_message), name_code},
    };
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (message->type == handlers[i].type && message->size >= handlers[i].least_size)
            return state_of(image) && handlers[i].handle(image, state_of(image), message);
    return false;
}

static const struct code_range *find_range(struct image *image, struct host_state *state,
                                           uint64_t address)
{
    const struct code_range *range = code_table_find(&state->code, address);
    if (range)
        return range;
    state->perf_map.is_wanted = true;
    perf_map_update(&state->perf_map, image);
    return code_table_find(&state->perf_map.code, address);
}

static uint32_t name_frame(struct image *image, uint64_t frame)
{
    struct host_state *state = state_of(image);
    if (!state || (FRAME_KIND(frame) != FRAME_NATIVE && FRAME_KIND(frame) != FRAME_CODE))
        return 0;
    state->has_named = true;
    uint64_t address = FRAME_VALUE(frame);
    const struct code_range *range = find_range(image, state, address);
    struct source_line line;
    struct anonymous_name anonymous;
    if (range && range->image &&
        code_image_find(range->image, address - range->start, &line, &anonymous)) {
        /* Where its code starts tells a function from its namesakes. */
        uint64_t start = range->start + line.function_address;
        line.function_address = 0;
        return catalog_place(&image->recorder->catalog, 0, start, &line, 1);
    }
    return range ? range->place : 0;
}

/* An address that has been named already may be listed anew. */
static void on_flush(struct recorder *recorder)
{
    ARRAY_EACH(image, &recorder->images) {
        struct host_state *state = (*image)->extensions[RECORDS_PLUGINS];
        if (!state || !state->perf_map.is_wanted)
            continue;
        perf_map_update(&state->perf_map, *image);
        if (state->perf_map.has_changed)
            image_forget_places(*image);
        state->perf_map.has_changed = false;
    }
}

static void on_image_end(struct image *image)
{
    struct host_state *state = image->extensions[RECORDS_PLUGINS];
    if (!state)
        return;
    MAP_EACH(entry, &state->uploads)
        code_image_free((struct code_image *)entry->value);
    map_free(&state->uploads);
    code_table_free(&state->code);
    code_table_free(&state->perf_map.code);
    free(state);
    image->extensions[RECORDS_PLUGINS] = NULL;
}

const struct recorder_extension plugin_recorder = {.on_message = on_message,
                                                   .name_frame = name_frame,
                                                   .on_flush = on_flush,
                                                   .on_image_end = on_image_end};
