/* Names the frames of a sample, completes its stack, and finds it in the tree of stacks. */
#include "analysis/hosts/hosts.h"
#include "analysis/record/recorder.h"
#include "base/common.h"
#include "base/text.h"

/* A frame of the recorder's own: the function at an address, without what is inlined there. */
enum {
    FRAME_FUNCTION = FRAME_FIRST_PLUGIN - 1
};

static uint32_t name_native(struct image *image, const struct mapping *mapping, uint64_t address,
                            bool is_plumbing)
{
    struct recorder *recorder = image->recorder;
    struct object_file *file = mapping->file;
    address -= mapping->bias;
    uint64_t key = FRAME(is_plumbing ? FRAME_PLUMBING : FRAME_NATIVE, address);
    uint32_t place = (uint32_t)map_get(&file->places, key);
    if (place)
        return place;
    if (file->is_missing)
        recorder_warn(recorder, "%s was deleted or rebuilt while it ran, so its code has no names.",
                      file->path);
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct source_line lines[MAX_INLINE_DEPTH];
    size_t count = symbols_find_code(file->symbols, address, lines);
    const char *outermost = lines[count - 1].function;
    bool is_static_collector = outermost && starts_with(outermost, "GC_");
    for (size_t i = 0; i < count; i++) {
        lines[i].roles |= is_static_collector ? ROLE_COLLECTOR | ROLE_LIBRARY : file->roles;
        lines[i].roles |= is_plumbing ? ROLE_PLUMBING : 0;
        ecl_rename(image, file, &lines[i]);
    }

    place = catalog_place(&recorder->catalog, file->module, address, lines, count);
    catalog_check(&recorder->catalog, place && map_put(&file->places, key, place));
    recorder->naming_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    return place;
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
        if (recorder_extensions[slot]->name_frame)
            place = recorder_extensions[slot]->name_frame(image, frame);
    return place ? place : name_marker(&image->recorder->catalog, MARKER_COUNT);
}

uint32_t image_place(struct image *image, uint64_t frame)
{
    uint32_t place = (uint32_t)map_get(&image->frame_places, frame);
    if (place)
        return place;
    place = name_frame(image, frame);
    catalog_check(&image->recorder->catalog, place && map_put(&image->frame_places, frame, place));
    return place;
}

void image_forget_places(struct image *image)
{
    map_free(&image->frame_places);
    MAP_EACH(entry, &image->threads)
        ((struct image_thread *)entry->value)->previous.count = 0;
}

void image_define_name(struct image *image, const struct message *message)
{
    const struct name_message *head = (const void *)message->body;
    const char *name = (const char *)(head + 1);
    const char *file = name + strlen(name) + 1;
    struct source_line line = {.function = name,
                               .function_file = file,
                               .function_line = head->line,
                               .roles = head->roles,
                               .file = file,
                               .line = head->line};
    struct catalog *catalog = &image->recorder->catalog;
    uint32_t place = catalog_place(catalog, 0, 0, &line, 1);
    catalog_check(catalog, place && map_put(&image->names, head->id, place));
}

static struct source_line function_of(struct image *image, uint64_t frame)
{
    return catalog_function_at(&image->recorder->catalog, image_place(image, frame));
}

/* Returns the frame to put before the outermost one, or 0. A thread that the collector started
 * loses the collector's frames instead, by a smaller `*depth`. */
static uint64_t find_root(struct image *image, const struct sample_head *head,
                          const uint64_t *frames, uint32_t *depth)
{
    bool is_whole = *depth && !(head->flags & (SAMPLE_FAILED | SAMPLE_CAPPED));
    if (is_whole) {
        uint32_t kept = *depth;
        while (kept && (function_of(image, frames[kept - 1]).roles & ROLE_COLLECTOR))
            kept--;
        if (kept && kept < *depth) {
            *depth = kept;
            return 0;
        }
    }
    if (!head->root || (is_whole && function_of(image, head->root).function ==
                                        function_of(image, frames[*depth - 1]).function))
        return 0;
    return FRAME_KIND(head->root) == FRAME_NATIVE ? FRAME(FRAME_FUNCTION, head->root) : head->root;
}

static bool is_unnamed_collector_code(struct image *image, uint64_t frame)
{
    const uint32_t roles = ROLE_COLLECTOR | ROLE_UNNAMED;
    return (function_of(image, frame).roles & roles) == roles;
}

/* Leaves the whole stack, root first, in the recorder's scratch array. */
static bool complete_stack(struct image *image, const struct sample_head *head,
                           const uint64_t *frames, bool is_time_sample)
{
    struct recorder *recorder = image->recorder;
    uint32_t depth = head->depth;
    uint64_t root = find_root(image, head, frames, &depth);
    if (!ARRAY_RESERVE(&recorder->frames, (size_t)depth + 3))
        return false;
    uint64_t *next = recorder->frames.items;
    if (root)
        *next++ = root;
    if (head->flags & SAMPLE_CAPPED)
        *next++ = FRAME(FRAME_MARKER, MARKER_TRUNCATED);
    else if ((head->flags & SAMPLE_FAILED) || (!root && !depth))
        *next++ = FRAME(FRAME_MARKER, MARKER_UNWIND_FAILED);
    for (uint32_t i = depth; i > 0; i--)
        *next++ = frames[i - 1];
    if (is_time_sample && depth && is_unnamed_collector_code(image, frames[0]))
        *next++ = FRAME(FRAME_MARKER, head->flags & SAMPLE_IN_MARK    ? MARKER_GC_MARK
                                      : head->flags & SAMPLE_IN_SWEEP ? MARKER_GC_SWEEP
                                                                      : MARKER_GC_ALLOCATE);
    recorder->frames.count = (size_t)(next - recorder->frames.items);
    return true;
}

uint32_t image_stack(struct image *image, struct image_thread *thread,
                     const struct sample_head *head, const uint64_t *frames, bool is_time_sample)
{
    struct recorder *recorder = image->recorder;
    if (!catalog_check(&recorder->catalog,
                       complete_stack(image, head, frames, is_time_sample) &&
                           ARRAY_RESERVE(&thread->previous, recorder->frames.count)))
        return 0;
    struct stack_step *steps = thread->previous.items;
    size_t shared = min_u64(thread->previous.count, recorder->frames.count);
    size_t level = 0;
    uint32_t stack = 0;
    for (; level < shared && steps[level].frame == recorder->frames.items[level]; level++)
        stack = steps[level].stack;
    for (; level < recorder->frames.count; level++) {
        uint64_t frame = recorder->frames.items[level];
        stack = catalog_write_stack(&recorder->catalog, stack, image_place(image, frame));
        steps[level] = (struct stack_step){frame, stack};
    }
    thread->previous.count = level;
    return stack;
}
