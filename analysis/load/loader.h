/* The state of loading one file, shared by the core's loaders and the features'. A file's ids are
 * checked and translated here, so that nothing in a profile can point outside its tables. */
#ifndef ANALYSIS_LOAD_LOADER_H
#define ANALYSIS_LOAD_LOADER_H

#include "analysis/model/selection.h"
#include "formats/reader.h"

struct loaded_stack {
    uint32_t depth : 29;
    uint32_t has_allocated : 1;
    uint32_t matches : 2; /* enum stack_match */
};

struct loaded_context {
    uint32_t id;
    bool has_labels; /* those that the selection asks for */
};

struct loader {
    struct profile *profile;
    const struct selection *selection;
    const struct part_loader *const *parts; /* by enum profile_part */
    struct reader reader;
    uint64_t period_ns;
    bool has_wall;
    bool caps_live; /* a file that does not ask for it keeps the totals that it always had */
    uint64_t start_unix_ns;  /* of this file */
    uint64_t time_offset_ns; /* where this file starts in the profile's time */
    bool has_end;            /* nothing that counts has come after the last end record */
    struct ending ending;
    uint64_t last_object_id;
    uint64_t last_sample_ns;    /* in the file's time */
    uint64_t duration_limit_ns; /* of --duration, unless another limit may have come first */
    /* By id in the file. */
    ARRAY(const char *) strings;
    ARRAY(uint32_t) modules;
    ARRAY(uint32_t) functions;
    ARRAY(uint8_t) location_matches;
    ARRAY(struct loaded_stack) stacks;
    ARRAY(struct loaded_context) contexts;
    ARRAY(bool) threads_chosen;
    struct map sized_contexts; /* by context and size class */
    /* What to add to the ids of tables that are not merged. */
    uint32_t location_base, stack_base, process_base, thread_base;
};

/* A sample's record, read and weighed. Ids are the profile's. */
struct loaded_sample {
    uint64_t time_ns;
    uint32_t stack, context, process;
    bool is_selected; /* by thread, process, labels and stack */
    bool is_in_time;
    /* For objects. */
    uint64_t object_id;
    uint32_t collections_survived; /* in earlier files, for a carried one */
    double bytes, objects;         /* that it stands for */
};

/* A feature's part in loading. Each call but `free` is optional, and returns false when memory ran
 * out; a bad record is reported through its `is_malformed`. */
struct part_loader {
    /* Every record that the core has no use for. */
    bool (*on_record)(struct loader *loader, struct record *record);
    /* Every sampled object, selected or not, and those carried over from an earlier file. */
    bool (*on_object)(struct loader *loader, const struct loaded_sample *object, bool is_carried);
    /* Every collection. It is copied into the profile afterwards, if it is selected. */
    bool (*on_collection)(struct loader *loader, const struct loaded_sample *sample,
                          struct collection *collection);
    bool (*on_file_end)(struct loader *loader);
    /* After all files, when the sites of allocations are known. */
    bool (*on_finish)(struct profile *profile);
    /* Adds the part's own warnings, after all files. */
    bool (*add_doubts)(struct profile *profile);
    void (*free)(void *part);
};

/* The part's state, which starts as `size` zeroed bytes. NULL when memory ran out. */
void *loader_part(struct loader *loader, enum profile_part part, size_t size);

bool loader_init_tables(struct loader *loader);
void loader_free_tables(struct loader *loader);

/* The field at `index`, as the profile's own id. A bad field marks the record malformed. */
const char *loaded_string(struct loader *loader, struct record *record, uint32_t index);
uint32_t loaded_location(struct loader *loader, struct record *record, uint32_t index);
uint32_t loaded_stack(struct loader *loader, struct record *record, uint32_t index);
uint32_t loaded_process(struct loader *loader, struct record *record, uint32_t index);
uint32_t loaded_thread(struct loader *loader, struct record *record, uint32_t index);
/* Text that is written out in the record. NULL when memory ran out. */
const char *loaded_text(struct loader *loader, struct record *record, uint32_t index);

/* Passes an event to each part that takes it, for as long as `ok` stays true. */
#define CALL_PARTS(ok, parts, event, ...)                                                          \
    for (int part_ = 0; (ok) && part_ < PART_COUNT; part_++)                                       \
        if ((parts)[part_]->event)                                                                 \
    (ok) = (parts)[part_]->event(__VA_ARGS__)

#endif
