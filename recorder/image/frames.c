#include "recorder/image/frames.h"

#include "base/common.h"
#include "protocol/plugin_messages.h"
#include "recorder/image/extension.h"
#include "recorder/image/mappings.h"
#include "recorder/image/sources.h"
#include "symbols/languages/rules.h"

/* A frame of the recorder's own: the function at an address, without what is inlined there. */
enum {
    FRAME_FUNCTION = FRAME_FIRST_PLUGIN - 1
};

static uint32_t runtimes_of(const struct image *image)
{
    uint32_t runtimes = 0;
    ARRAY_EACH(mapping, &image->mappings)
        runtimes |= mapping->file->runtimes;
    return runtimes;
}

uint32_t mapping_place(struct recorder *recorder, const struct mapping *mapping, uint32_t runtimes,
                       uint64_t address, bool is_plumbing)
{
    struct object_file *file = mapping->file;
    address -= mapping->bias;
    uint64_t key = FRAME(is_plumbing ? FRAME_PLUMBING : FRAME_NATIVE, address);
    uint32_t place = (uint32_t)map_get(&file->places, key);
    if (place)
        return place;
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct source_line lines[MAX_INLINE_DEPTH];
    size_t count = symbols_find_code(file->symbols, address, lines);
    if (!given_names_apply(&file->given, &recorder->catalog, address, lines, count))
        object_file_warn(recorder, file);
    uint32_t roles = file->roles | (is_plumbing ? ROLE_PLUMBING : 0);
    if (static_collector_holds(&file->collector, address))
        roles |= ROLE_COLLECTOR | ROLE_LIBRARY;
    for (size_t i = 0; i < count; i++)
        lines[i].roles |= roles;
    struct rule_text texts[MAX_INLINE_DEPTH];
    apply_naming_rules(file->path, runtimes, lines, count, texts);
    place = catalog_place(&recorder->catalog, file->module, address, lines, count);
    catalog_check(&recorder->catalog, place && map_put(&file->places, key, place));
    recorder->naming_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    return place;
}

static uint32_t name_native(struct image *image, const struct mapping *mapping, uint64_t address,
                            bool is_plumbing)
{
    return mapping_place(image->recorder, mapping, runtimes_of(image), address, is_plumbing);
}

static uint32_t name_marker(struct catalog *catalog, uint64_t marker)
{
    static const struct source_line markers[MARKER_COUNT + 1] = {
        [MARKER_TRUNCATED] = {.function = "[truncated]"},
        [MARKER_UNWIND_FAILED] = {.function = "[unwinding failed]"},
        [MARKER_UNSAMPLED_THREAD] = {.function = "[unsampled thread]"},
        [MARKER_GC_MARKER] = {.function = "[gc marker]", .roles = ROLE_COLLECTOR},
        [MARKER_GC_MARK] = {.function = "[gc mark]", .roles = ROLE_COLLECTOR | ROLE_PHASE},
        [MARKER_GC_SWEEP] = {.function = "[gc sweep]", .roles = ROLE_COLLECTOR | ROLE_PHASE},
        [MARKER_GC_ALLOCATE] = {.function = "[gc allocate]", .roles = ROLE_COLLECTOR | ROLE_PHASE},
        [MARKER_PROFILER] = {.function = "[profiler]"},
        [MARKER_COUNT] = {.function = "[unknown code]"},
    };
    struct source_line line = markers[min_u64(marker, MARKER_COUNT)];
    line.roles |= ROLE_MARKER;
    return catalog_place(catalog, 0, 0, &line, 1);
}

static uint32_t name_function(struct image *image, uint64_t address)
{
    struct catalog *catalog = &image->recorder->catalog;
    struct source_line line = catalog_function_at(catalog, image_place(image, address));
    const struct mapping *mapping = image_mapping_at(image, address);
    line.file = line.function_file;
    line.line = line.function_line;
    return catalog_place(catalog, mapping ? mapping->file->module : 0,
                         mapping ? address - mapping->bias : 0, &line, 1);
}

static uint32_t name_plumbing(struct image *image, uint64_t address)
{
    static const struct source_line generated = {.function = "[generated code]",
                                                 .roles = ROLE_MARKER | ROLE_PLUMBING};
    const struct mapping *mapping = image_mapping_at(image, address);
    return mapping ? name_native(image, mapping, address, true)
                   : catalog_place(&image->recorder->catalog, 0, 0, &generated, 1);
}

static uint32_t name_frame(struct image *image, uint64_t frame)
{
    const struct mapping *mapping = image_mapping_at(image, frame);
    uint32_t place = 0;
    if (mapping)
        return name_native(image, mapping, frame, false);
    if (FRAME_KIND(frame) == FRAME_PLUMBING)
        return name_plumbing(image, FRAME_VALUE(frame));
    if (FRAME_KIND(frame) == FRAME_MARKER)
        return name_marker(&image->recorder->catalog, FRAME_VALUE(frame));
    if (FRAME_KIND(frame) == FRAME_FUNCTION)
        return name_function(image, FRAME_VALUE(frame));
    if (FRAME_KIND(frame) == FRAME_NAMED)
        place = (uint32_t)map_get(&image->names, FRAME_VALUE(frame));
    for (size_t slot = 0; slot < RECORDER_EXTENSIONS && !place; slot++)
        if (image->recorder->extension_table[slot]->name_frame)
            place = image->recorder->extension_table[slot]->name_frame(image, frame);
    return place ? place : name_marker(&image->recorder->catalog, MARKER_COUNT);
}

static uint64_t learn_frame(struct image *image, uint64_t frame)
{
    struct catalog *catalog = &image->recorder->catalog;
    uint32_t place = name_frame(image, frame);
    uint64_t known = map_pair(catalog_function_at(catalog, place).roles, place);
    catalog_check(catalog, place && map_put(&image->frame_places, frame, known));
    return known;
}

/* The roles of the frame's function, paired with its place. */
static uint64_t look_up_frame(struct image *image, uint64_t frame)
{
    uint64_t known = map_get(&image->frame_places, frame);
    return known ? known : learn_frame(image, frame);
}

uint32_t image_place(struct image *image, uint64_t frame)
{
    return (uint32_t)look_up_frame(image, frame);
}

bool image_frame_has_roles(struct image *image, uint64_t frame, uint32_t roles)
{
    return (look_up_frame(image, frame) >> 32 & roles) == roles;
}

uint64_t frame_of_function(uint64_t frame)
{
    return FRAME_KIND(frame) == FRAME_NATIVE ? FRAME(FRAME_FUNCTION, frame) : frame;
}

void image_define_name(struct image *image, const struct message *message)
{
    const struct name_message *head = (const void *)message->body;
    const char *name = (const char *)(head + 1);
    const char *file = name + strlen(name) + 1;
    struct source_line line = {.function = name,
                               .function_file = file,
                               .function_line = head->function_line,
                               .roles = head->roles,
                               .file = file,
                               .line = head->line};
    if (head->file_bytes)
        sources_find_lines(image, head->file_bytes, &line);
    struct catalog *catalog = &image->recorder->catalog;
    uint32_t place = catalog_place(catalog, 0, 0, &line, 1);
    catalog_check(catalog, place && map_put(&image->names, head->id, place));
}
