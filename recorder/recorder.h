/* The recorder: turns the messages of every process image into one file. It runs in rt-record, or
 * in a process of its own for the API, and never in the host. */
#ifndef RECORDER_RECORDER_H
#define RECORDER_RECORDER_H

#include <sys/types.h>

#include "base/pattern.h"
#include "formats/settings.h"
#include "protocol/channel.h"
#include "protocol/messages.h"
#include "protocol/ring_read.h"
#include "recorder/file/catalog.h"
#include "recorder/image/address_index.h"

/* An ELF file, shared by the images that map it. */
struct object_file {
    uint32_t module; /* in the catalog */
    uint32_t roles;  /* of all its functions */
    const char *path;
    struct symbols *symbols;
    bool is_missing; /* and not yet warned about */
    struct map places;
    unsigned users;
};

struct mapping {
    uint64_t start, end, bias;
    struct object_file *file;
};

/* The thread's previous stack, root first: most of the next one is the same. */
struct stack_step {
    uint64_t frame;
    uint32_t stack;
};

struct image_thread {
    uint32_t tid;
    uint32_t file_id; /* 0 until it is written */
    char name[16];
    bool is_chosen;
    ARRAY(struct stack_step) previous;
    struct map contexts; /* to ids in the file */
    struct {
        uint64_t key;
        uint32_t id;
    } latest_context;
};

/* A sampled object that is not known to be dead. Ids are those of the current file. */
struct live_object {
    uint64_t address; /* 0 for a free slot */
    uint64_t id;
    uint64_t size_bytes, interval_bytes;
    uint32_t stack, thread, labels, object_type;
    uint32_t collections_before;
};

enum recorder_extension_slot {
    RECORDS_HEAP,
    RECORDS_PLUGINS,
    RECORDS_CALLS,
    RECORDS_LINES,
    RECORDS_GC_WARNINGS,
    RECORDER_EXTENSIONS,
};

/* One program in one process: an exec or a fork begins another. */
struct image {
    struct recorder *recorder;
    pid_t pid, parent_pid;
    int pidfd;
    char command[CHANNEL_TEXT_SIZE];
    uint32_t file_id; /* 0 until it is written */
    struct ring_reader reader;
    ARRAY(struct mapping) mappings;
    struct map definitions_seen;
    struct map frame_places;
    struct map names;                   /* id to place */
    struct map label_sets;              /* id to an entry of recorder.label_sets */
    struct map threads;                 /* tid to struct image_thread * */
    struct image_thread *latest_thread; /* or NULL */
    ARRAY(struct live_object) live;
    struct address_index live_by_address; /* to index + 1 */
    size_t live_count;                    /* slots in use */
    uint32_t last_live_slot;              /* index + 1 */
    uint32_t collections;
    uint64_t resident_bytes;
    bool has_fresh_resident; /* it is read once a drain */
    uint64_t samples_received;
    uint64_t cpu_at_open_ns; /* when the recorder reads_cpu_clocks */
    uint64_t counters_written[COUNTER_COUNT];
    void *extensions[RECORDER_EXTENSIONS];
};

/* How the program ended, as far as the recorder's owner knows. */
struct outcome {
    bool is_complete;
    bool has_status;
    int exit_status, signal;
    uint64_t program_cpu_ns;
};

struct recorder {
    struct settings settings;
    const char *command;
    struct pattern thread_pattern;
    struct writer writer;
    struct catalog catalog;
    ARRAY(struct image *) images;
    struct map object_files;        /* identity to struct object_file * */
    struct intern_table label_sets; /* arrays of catalog text: key, value, ... */
    struct map warnings_written;
    uint64_t start_ns;
    uint64_t images_seen;
    uint64_t time_samples; /* since the start, for --max-samples */
    bool has_reached_limit;
    bool has_seen_collector;
    bool has_seen_calls;
    /* A process reports its CPU time only when it ends, and a rotated file cannot wait for that. */
    bool reads_cpu_clocks;
    int write_failure; /* the errno that ended the current file early, or 0 */
    /* Of the current file. */
    uint64_t last_object_id;
    uint64_t samples_accepted, samples_lost;
    uint64_t naming_ns;
    ARRAY(uint32_t) carried_places; /* scratch */
    void *extensions[RECORDER_EXTENSIONS];
};

/* A feature's part in recording. Each call is optional. */
struct recorder_extension {
    /* Sees every message first. Returns whether it keeps it back, to record it later. */
    bool (*holds_message)(struct image *image, const struct message *message);
    /* For types that the core does not know. Returns whether it took the message. */
    bool (*on_message)(struct image *image, const struct message *message);
    /* Likewise. It may keep `fds[i]` by setting it to -1; a missing one is -1. To answer later, it
     * keeps `*connection` in the same way. `image` is the sender's, or NULL. */
    bool (*on_request)(struct recorder *recorder, struct image *image,
                       const struct request *request, int *fds, int *connection);
    /* A place for a plugin's frame, or for an address in no module; 0 to pass. */
    uint32_t (*name_frame)(struct image *image, uint64_t frame);

    /* Several times a second. */
    void (*on_flush)(struct recorder *recorder);
    /* Before each end record. */
    void (*on_file_end)(struct recorder *recorder);
    void (*on_image_end)(struct image *image);
    void (*on_free)(struct recorder *recorder);
};

extern const struct recorder_extension *const recorder_extensions[RECORDER_EXTENSIONS];

#define CALL_EXTENSIONS(event, ...)                                                                \
    for (size_t slot_ = 0; slot_ < RECORDER_EXTENSIONS; slot_++)                                   \
        if (recorder_extensions[slot_]->event)                                                     \
    recorder_extensions[slot_]->event(__VA_ARGS__)

/* recorder.c */
/* The recorder must not move afterwards. It borrows `command`. */
void recorder_init(struct recorder *recorder, const struct settings *settings, const char *command);
void recorder_free(struct recorder *recorder);
/* Empties `fd`, which it borrows, and starts a file there that stands alone: the header, and the
 * objects that are still alive. */
void recorder_begin_file(struct recorder *recorder, int fd);
/* Makes the file whole. More may be recorded after it, and then it must be ended again. */
bool recorder_end_file(struct recorder *recorder, const struct outcome *outcome,
                       struct error *error);
/* Returns how full the fullest ring was, from 0 to 1. */
double recorder_drain(struct recorder *recorder);
void recorder_flush(struct recorder *recorder);
/* Writes a sentence for the report, once a file. */
void recorder_warn(struct recorder *recorder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* image.c */
/* Takes `pidfd`, which may be -1. NULL when the ring is not valid. */
struct image *image_open(struct recorder *recorder, pid_t pid, const struct request *hello,
                         int ring_fd, int pidfd);
struct image *image_find(const struct recorder *recorder, pid_t pid);
uint64_t image_drain(struct image *image, bool has_ended);
/* Drains it for the last time, and frees it. */
void image_close(struct image *image);
void image_write_totals(struct image *image);
void image_begin_file(struct image *image, const catalog_stacks *old_stacks);
/* The process's id in the file. */
uint32_t image_file_id(struct image *image);

/* image_threads.c */
struct image_thread *image_thread(struct image *image, uint32_t tid);
/* The thread's id in the file. */
uint32_t image_thread_file_id(struct image *image, struct image_thread *thread);
uint32_t image_context(struct image *image, struct image_thread *thread,
                       const struct sample_head *head);
void image_name_thread(struct image *image, const struct thread_message *message);
void image_end_thread(struct image *image, uint32_t tid);
void image_define_labels(struct image *image, const struct message *message);
void image_threads_begin_file(struct image *image);
void image_forget_threads(struct image *image);

/* mappings.c */
void image_map_module(struct image *image, const struct module_message *module, const char *path);
void image_unmap_module(struct image *image, uint64_t start);
const struct mapping *image_mapping_at(const struct image *image, uint64_t address);
void object_files_free(struct recorder *recorder);

/* frames.c */
uint32_t image_place(struct image *image, uint64_t frame);
/* Whether the frame's function has all of these. */
bool image_frame_has_roles(struct image *image, uint64_t frame, uint32_t roles);
/* A frame that stands for the function as a whole, without what is inlined at its start. */
uint64_t frame_of_function(uint64_t frame);
/* Call when a frame may have come to mean something else. */
void image_forget_places(struct image *image);
void image_define_name(struct image *image, const struct message *message);

/* stacks.c: the id in the file of a sample's stack. */
uint32_t image_stack(struct image *image, struct image_thread *thread,
                     const struct sample_head *head, const uint64_t *frames, bool is_time_sample);

/* samples.c */
struct parsed_sample {
    const struct sample_head *head;
    const void *payload;
    size_t payload_size;
    uint32_t context, stack; /* ids in the file */
};

/* Checks a sample's message, counts it, and defines its stack and context. False when it is damaged
 * or not wanted. On true the caller writes one record, with sample_write_start. */
bool sample_accept(struct image *image, const struct message *message, size_t least_payload_size,
                   struct parsed_sample *sample);
/* Writes the time, context and stack; `more_fields` values must follow. */
void sample_write_start(struct image *image, unsigned type, const struct parsed_sample *sample,
                        size_t more_fields);
void image_record_sample(struct image *image, const struct message *message);

/* live_objects.c */
void live_objects_add(struct image *image, const struct live_object *object);
void live_objects_bury(struct image *image, const struct message *message);
void live_objects_carry_over(struct image *image, const catalog_stacks *old_stacks);

#endif
