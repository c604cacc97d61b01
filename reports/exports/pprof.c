/* The samples of a pprof file. Values are already scaled, and add up to rt-report's totals. */
#include "reports/exports/pprof.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/model/measures.h"
#include "base/common.h"
#include "base/whole_numbers.h"
#include "reports/common/report.h"
#include "reports/exports/pprof_stream.h"

enum {
    MAX_VALUES = 4,
    MAX_LABELS = MAX_CONTEXT_LABELS + 3,
    MAX_KEY_BYTES = 128,
};

struct value_type {
    const char *type, *unit;
};

struct layout {
    size_t count, shown_first;
    struct value_type period, values[MAX_VALUES];
};

#define HEAP_TYPES                                                                                 \
    {"space", "bytes"},                                                                            \
    {                                                                                              \
        {"alloc_objects", "count"}, {"alloc_space", "bytes"}, {"inuse_objects", "count"},          \
            {"inuse_space", "bytes"},                                                              \
    }

static const struct layout layouts[MEASURE_COUNT] = {
    [MEASURE_CPU] = {2, 1, {"cpu", "nanoseconds"}, {{"samples", "count"}, {"cpu", "nanoseconds"}}},
    [MEASURE_WALL] = {2,
                      1,
                      {"wall", "nanoseconds"},
                      {{"samples", "count"}, {"wall", "nanoseconds"}}},
    [MEASURE_ALLOCATED] = {4, 1, HEAP_TYPES},
    [MEASURE_LIVE] = {4, 3, HEAP_TYPES},
    [MEASURE_MALLOC] = {4, 1, HEAP_TYPES},
    [MEASURE_MALLOC_LIVE] = {4, 3, HEAP_TYPES},
    [MEASURE_COLLECTIONS] = {1, 0, {"collections", "count"}, {{"collections", "count"}}},
};

struct part {
    struct pprof_export *export;
    struct pprof_stream stream;
    frame_list frames;
    ARRAY(uint64_t) locations;
    Pprof__Label labels[MAX_LABELS];
    Pprof__Label *label_pointers[MAX_LABELS];
    size_t label_count;
};

/* The allocator's allocated bytes, which its live ones follow; any other measure stands alone. */
static const struct measure *first_measure(const struct pprof_export *export)
{
    _Static_assert(MEASURE_LIVE == MEASURE_ALLOCATED + 1 &&
                       MEASURE_MALLOC_LIVE == MEASURE_MALLOC + 1,
                   "pairs");
    return &export->profile->measures[export->kind - measure_is_live(export->kind)];
}

size_t pprof_rows_left(const struct pprof_export *export)
{
    const struct measure *first = first_measure(export);
    size_t rows = first->rows.count + (measure_is_bytes(export->kind) ? first[1].rows.count : 0);
    return rows - export->rows_written;
}

/* A heap profile has the allocated rows and then the live ones; readers merge equal stacks. */
static const struct weight *take_row(struct pprof_export *export, int64_t values[MAX_VALUES])
{
    const struct measure *measure = first_measure(export);
    size_t index = export->rows_written++;
    size_t first = 0;
    if (index >= measure->rows.count) {
        index -= measure->rows.count;
        measure++;
        first = 2;
    }
    const struct weight *row = &measure->rows.items[index];
    double count = measure_is_bytes(export->kind) ? row->objects : (double)row->samples;
    values[first] = next_whole_number(&export->remainders[first], count);
    values[first + 1] = next_whole_number(&export->remainders[first + 1], row->value);
    return row;
}

static Pprof__ValueType value_type(struct pprof_stream *stream, struct value_type names)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = pprof_string(stream, names.type);
    type.unit = pprof_string(stream, names.unit);
    return type;
}

static uint64_t period_of(const struct pprof_export *export)
{
    const struct settings *settings = &export->profile->settings;
    if (export->kind == MEASURE_COLLECTIONS)
        return 1;
    if (measure_is_bytes(export->kind))
        return settings->alloc_interval;
    return settings->hz ? NS_PER_SECOND / settings->hz : 0;
}

static void write_header(struct pprof_stream *stream, const struct pprof_export *export)
{
    const struct layout *layout = &layouts[export->kind];
    Pprof__ValueType period = value_type(stream, layout->period);
    Pprof__ValueType types[MAX_VALUES];
    Pprof__ValueType *pointers[MAX_VALUES];
    for (size_t i = 0; i < layout->count; i++) {
        types[i] = value_type(stream, layout->values[i]);
        pointers[i] = &types[i];
    }
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_sample_types = layout->count;
    piece.sample_types = pointers;
    piece.default_sample_type = pprof_string(stream, layout->values[layout->shown_first].type);
    piece.period_type = &period;
    piece.period = (int64_t)period_of(export);
    /* A server may take profiles of one series and one time for copies of each other. */
    piece.start_unix_ns =
        (int64_t)(export->profile->start_unix_ns + export->parts_written * NS_PER_MS);
    piece.duration_ns = (int64_t) export->profile->duration_ns;
    pprof_put(stream, &piece);
}

static void write_comment(struct pprof_stream *stream, const char *text)
{
    int64_t comment = pprof_string(stream, text);
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_comments = 1;
    piece.comments = &comment;
    pprof_put(stream, &piece);
}

static void add_label(struct part *part, const char *key, const char *text)
{
    if (!*key || !*text)
        return;
    Pprof__Label *label = &part->labels[part->label_count];
    part->label_pointers[part->label_count++] = label;
    pprof__label__init(label);
    label->key = pprof_string(&part->stream, key);
    label->text = pprof_string(&part->stream, text);
}

static void add_number_label(struct part *part, const char *key, uint32_t number)
{
    char text[16];
    snprintf(text, sizeof text, "%" PRIu32, number);
    add_label(part, key, number ? text : "");
}

/* Keys must be distinct identifiers, and a leading underscore marks the server's own. */
static void add_series_label(struct part *part, const struct label *label)
{
    char key[MAX_KEY_BYTES];
    snprintf(key, sizeof key, "%s%s", isalpha((unsigned char)*label->key) ? "" : "label_",
             label->key);
    for (char *at = key; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    int64_t id = pprof_string(&part->stream, key);
    for (size_t i = 0; i < part->label_count; i++)
        if (part->labels[i].key == id)
            return;
    add_label(part, key, label->value);
}

static void set_labels(struct part *part, const struct context *context)
{
    const struct profile *profile = part->export->profile;
    const struct pprof_limits *limits = part->export->limits;
    part->label_count = 0;
    for (size_t i = 0; i < min_u64(context->label_count, MAX_CONTEXT_LABELS); i++) {
        if (!limits)
            add_label(part, context->labels[i].key, context->labels[i].value);
        else if (part->label_count < limits->labels)
            add_series_label(part, &context->labels[i]);
    }
    if (limits)
        return;
    const struct profile_thread *thread = &profile->threads.items[context->thread];
    add_label(part, "thread", thread->name);
    add_number_label(part, "tid", thread->tid);
    add_number_label(part, "pid", profile->processes.items[thread->process].pid);
}

static void truncate_frames(frame_list *frames, size_t depth, const struct line *marker)
{
    size_t root_end = depth / 8;
    size_t leaf_end = depth - root_end - 1;
    frames->items[root_end] = marker;
    memmove(frames->items + root_end + 1, frames->items + frames->count - leaf_end,
            leaf_end * sizeof(const struct line *));
    frames->count = depth;
}

static bool set_locations(struct part *part, uint32_t stack)
{
    const struct pprof_export *export = part->export;
    frame_list *frames = &part->frames;
    if (!stack_frames(export->profile, export->style, stack, frames))
        return false;
    if (export->limits && frames->count > export->limits->depth)
        truncate_frames(frames, export->limits->depth, export->truncated);
    part->locations.count = 0;
    while (frames->count)
        if (!ARRAY_PUSH(&part->locations,
                        pprof_take_location(&part->stream, frames->items, &frames->count)))
            return false;
    return true;
}

static void write_next_sample(struct part *part)
{
    int64_t values[MAX_VALUES] = {0};
    const struct weight *row = take_row(part->export, values);
    if (!pprof_check(&part->stream, set_locations(part, row->stack)))
        return;
    set_labels(part, &part->export->profile->contexts.items[row->context]);
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_locations = part->locations.count;
    sample.locations = part->locations.items;
    sample.n_values = layouts[part->export->kind].count;
    sample.values = values;
    sample.n_labels = part->label_count;
    sample.labels = part->label_pointers;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_samples = 1;
    piece.samples = (Pprof__Sample *[]){&sample};
    pprof_put(&part->stream, &piece);
}

bool pprof_write_part(struct pprof_export *export, FILE *out)
{
    static const struct pprof_limits none = {
        .samples = SIZE_MAX, .text_bytes = INT32_MAX, .full_bytes = UINT64_MAX};
    const struct pprof_limits *limits = export->limits ? export->limits : &none;
    struct part part = {.export = export};
    struct pprof_stream *stream = &part.stream;
    pprof_stream_open(stream, export->profile, limits->text_bytes, out);
    write_header(stream, export);
    if (!export->limits)
        ARRAY_EACH(warning, &export->profile->warnings)
            write_comment(stream, *warning);
    for (size_t count = 0; !stream->has_failed && pprof_rows_left(export) &&
                           count < limits->samples && stream->plain_bytes < limits->full_bytes;
         count++)
        write_next_sample(&part);
    export->parts_written++;
    ARRAY_FREE(&part.frames);
    ARRAY_FREE(&part.locations);
    return pprof_stream_close(stream);
}

static bool write_pprof(const struct report *report)
{
    struct pprof_export export = {
        .profile = report->profile, .kind = report->kind, .style = report->style};
    return pprof_write_part(&export, report->out) || FAIL_NO_MEMORY(report->error);
}

const struct exporter pprof_exporter = {.name = "pprof",
                                        .extensions = ".pprof .pb.gz .pprof.gz",
                                        .is_binary = true,
                                        .write = write_pprof};
