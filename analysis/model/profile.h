/* A profile in memory: the definitions of one or more files, and their samples summed by stack and
 * context, so that its size follows the distinct stacks and not the length of the run.
 *
 * Entry 0 of every table that has ids is an empty one. A parent's id is lower than its children's.
 * All text is clean (base/text.h), never NULL, and interned: equal text has one address. */
#ifndef ANALYSIS_MODEL_PROFILE_H
#define ANALYSIS_MODEL_PROFILE_H

#include "base/error.h"
#include "base/intern.h"
#include "base/text.h"
#include "formats/counters.h"
#include "formats/schema.h"
#include "formats/settings.h"

/* Loading refuses a file that goes beyond these. */
enum {
    MAX_TABLE_ENTRIES = 1 << 28,
    MAX_STACK_FRAMES = 1 << 20, /* inlined ones included */
    MAX_LOCATION_LINES = 256,
    MAX_CONTEXT_LABELS = 256,
};

struct module {
    const char *path, *build_id;
    bool is_program;
};

/* A function's part in the stacks that allocate; see wrappers.h. */
enum wrapping {
    WRAPS_NOTHING,
    WRAPS_IF_CALLER_DOES, /* it allocates in one way only, so it may be an inner layer */
    WRAPS_ALLOCATOR,
};

struct function {
    const char *name; /* as it is shown: short, and unlike any other's; see names.h */
    const char *file;
    const char *full_name, *parameters, *unit; /* as they were recorded */
    const char *short_name;                    /* without what sets it apart from namesakes */
    const char *short_file;                    /* see short_file_of */
    uint32_t twin; /* the earlier entry for the same code, which is plumbing in only one of them */
    uint32_t line, module;
    uint32_t roles; /* enum function_role */
    uint64_t address;
    uint64_t calls;  /* when the profile has_calls */
    bool needs_name; /* it is code, in some location, and no twin */
    bool is_hidden;
    enum wrapping wrapping;
};

struct line {
    uint32_t function, number;
    const char *file, *short_file;
};

/* Its lines are innermost first, and there is at least one. */
struct location {
    uint64_t address;
    uint32_t module, first_line, line_count;
};

struct stack_node {
    uint32_t parent, location;
};

struct process {
    uint32_t pid, parent_pid;
    const char *command;
    uint64_t counters[COUNTER_COUNT];
    uint64_t pause_ns;          /* of its selected collections */
    uint64_t first_ns, last_ns; /* around its samples between --from and --to; 0 without any */
};

struct profile_thread {
    uint32_t process, tid;
    const char *name;
};

struct label {
    const char *key, *value;
};

struct context {
    uint32_t thread;
    int32_t cpu;    /* -1 when unknown, or not kept */
    uint32_t flags; /* enum context_flag */
    uint32_t label_count;
    const struct label *labels;
    /* Of its sampled objects, when they have no type and types are wanted; see size_classes.h. */
    uint32_t size_class;
};

enum measure_kind {
    MEASURE_CPU,         /* nanoseconds */
    MEASURE_WALL,        /* nanoseconds */
    MEASURE_ALLOCATED,   /* bytes */
    MEASURE_LIVE,        /* bytes */
    MEASURE_COLLECTIONS, /* collections */
    MEASURE_MALLOC,      /* bytes */
    MEASURE_MALLOC_LIVE, /* bytes */
    MEASURE_COUNT,
};

struct weight {
    uint32_t stack, context;
    uint64_t samples;
    double value;
    double objects;  /* for bytes: how many objects they are */
    double variance; /* of the value, from sampling */
};

struct measure {
    ARRAY(struct weight) rows;
    struct map index;
    uint64_t samples;
    double total, objects;
    double variance; /* of the total, from sampling */
};

struct collection {
    uint64_t time_ns; /* of its end */
    uint32_t context, stack, process;
    uint64_t number;
    uint64_t pause_ns, longest_pause_ns, stop_ns, mark_ns, restart_ns, sweep_ns;
    uint64_t heap_bytes, free_bytes, unmapped_bytes, allocated_bytes, reclaimed_bytes;
    uint64_t resident_bytes; /* 0 when unknown */
    double live_bytes;       /* estimated from the samples, and at most the heap */
    double live_scale;       /* by which the samples' bytes shrank to fit it */
    int64_t ordinal;         /* among its process's in its file, selected or not; from 1 */
};

/* One sample, kept only on request. */
struct event {
    uint64_t time_ns;
    uint32_t stack, context;
    double value;
    enum measure_kind measure;
};

/* A sampled object that survived a collection, kept on the same request. From these, what was live
 * in any range of time can be worked out without the file. */
struct lifetime {
    uint64_t born_ns;
    uint64_t freed_ns; /* when it was freed by hand, or UINT64_MAX */
    uint32_t stack, context;
    int64_t birth, death; /* it survived the collections whose ordinal is in (birth, death] */
    double bytes, objects;
    bool is_malloc; /* a block, of which every one is kept, and which needs no collection to die */
};

/* The part of one file between --from and --to, in the profile's time. */
struct file_span {
    uint64_t from_ns, to_ns;
};

enum profile_part {
    PART_LIVE,
    PART_HEAP,
    PART_CALLS,
    PART_LINES,
    PART_GC,
    PART_MALLOC,
    PART_RESIDENT, /* after the two that follow live bytes, which it reads */
    PART_COUNT,
};

/* From the end record of the last file; counts are summed over files. */
struct ending {
    bool is_complete;
    bool was_cut; /* a file has no end record */
    bool has_status, reached_limit;
    uint64_t exit_status, signal, write_errno;
    uint64_t attempted_records, lost_records;
    uint64_t program_cpu_ns;
};

struct profile {
    struct intern_table text;
    const char *command;
    struct settings settings;
    uint64_t start_unix_ns;
    uint64_t duration_ns; /* files follow each other in time */
    uint64_t selected_ns; /* the part of it that was recorded, between --from and --to */
    size_t file_count;
    bool is_filtered; /* some samples were left out, so the exact totals do not apply */
    bool has_calls;
    struct ending ending;
    ARRAY(struct module) modules;
    ARRAY(struct function) functions;
    ARRAY(struct line) lines;
    ARRAY(struct location) locations;
    ARRAY(struct stack_node) stacks;
    ARRAY(struct process) processes;
    ARRAY(struct profile_thread) threads;
    ARRAY(struct context) contexts;
    ARRAY(struct collection) collections;
    ARRAY(struct event) events;
    ARRAY(struct lifetime) lifetimes;
    ARRAY(struct file_span) file_spans;
    ARRAY(const char *) warnings;
    struct measure measures[MEASURE_COUNT];
    /* Each collection, shared among the stacks that allocated since the previous one. */
    struct measure collection_shares;
    struct map allocating_stacks; /* a set, whatever the selection */
    /* A set of stacks paired with contexts: those whose objects match --type. */
    struct map type_matches;
    bool has_type_matches;
    uint32_t collector_location; /* stands for all of the collector's code */
    struct intern_table keys;    /* of modules, functions, contexts and label sets */
    struct map ids_by_key;
    void *parts[PART_COUNT];
    void (*part_destructors[PART_COUNT])(void *part);
};

bool profile_init(struct profile *profile, struct error *error);
void profile_free(struct profile *profile);

/* These return NULL, 0 or false when memory ran out. Equal entries are added once. */
const char *profile_text(struct profile *profile, const char *bytes, size_t size);
uint32_t profile_add_module(struct profile *profile, const struct module *module);
uint32_t profile_add_function(struct profile *profile, const struct function *function);
uint32_t profile_add_context(struct profile *profile, struct context context);
bool profile_warn(struct profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* A new location with one line, for a frame that is not code, such as a thread's name. */
uint32_t profile_add_marker(struct profile *profile, const char *name);

/* The type that a plugin gave to its sampled objects, or NULL. */
const char *context_object_type(const struct context *context);

bool measure_add(struct measure *measure, struct weight weight);
void measure_free(struct measure *measure);

/* The sum over all processes. */
uint64_t profile_counter(const struct profile *profile, enum counter counter);
/* The collector's own count, less what sampling made it waste. */
uint64_t profile_gc_allocated_bytes(const struct profile *profile);
uint64_t profile_pause_ns(const struct profile *profile);
/* The time that the pauses are a part of: that of the recording, or of all the processes that
 * collect where they run side by side. */
uint64_t profile_collecting_ns(const struct profile *profile);
uint64_t profile_longest_pause_ns(const struct profile *profile);
/* What the kernel charged, or the sum of the samples when that is unknown, or is of more than
 * was recorded. */
double profile_cpu_ns(const struct profile *profile);
/* The CPU samples whose context has `flag`. */
uint64_t profile_flagged_samples(const struct profile *profile, enum context_flag flag);

/* Of a function or a line: the base name, and as many folders as set it apart from other files. */
#define short_file_of(item) ((item)->short_file ? (item)->short_file : path_basename((item)->file))

static inline const char *function_name(const struct profile *profile, uint32_t function)
{
    return profile->functions.items[function].name;
}

static inline const struct line *location_outermost(const struct profile *profile,
                                                    uint32_t location)
{
    const struct location *entry = &profile->locations.items[location];
    return &profile->lines.items[entry->first_line + entry->line_count - 1];
}

#endif
