/* What the recorder knows of one process. */
#ifndef RECORDER_IMAGE_IMAGE_H
#define RECORDER_IMAGE_IMAGE_H

#include <sys/types.h>

#include "protocol/channel.h"
#include "protocol/messages.h"
#include "protocol/ring_read.h"
#include "recorder/file/recorder.h"
#include "recorder/image/address_index.h"
#include "recorder/image/recent_stacks.h"

struct live_object;
struct mapping;

/* The thread's previous stack, root first: most of the next one is the same. */
struct stack_step {
    uint64_t frame;
    uint32_t stack;
    uint32_t outer_stack; /* without the frame for Guile's compiler, if that is its leaf */
    uint8_t compiling;    /* enum compiling */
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

typedef ARRAY(message_batch) message_batches;

/* One program in one process: an exec or a fork begins another. */
struct image {
    struct recorder *recorder;
    pid_t pid, parent_pid;
    int pidfd; /* -1 if descriptors were scarce */
    char command[CHANNEL_TEXT_SIZE];
    uint32_t file_id; /* 0 until it is written */
    struct ring_reader reader;
    message_batches backlog; /* oldest first */
    bool is_damaged;         /* some message made no sense */
    bool has_missed_source;  /* and has said so */
    ARRAY(struct mapping) mappings;
    struct map definitions_seen;
    struct map frame_places;
    struct recent_stacks allocating_stacks;
    struct map names;                   /* id to place */
    struct map sources;                 /* a path's text and a size, to its lines */
    struct map label_sets;              /* id to an entry of recorder.label_sets */
    struct map threads;                 /* tid to struct image_thread * */
    struct image_thread *latest_thread; /* or NULL */
    ARRAY(struct live_object) live;
    struct address_index live_by_address; /* to index + 1 */
    size_t live_count;                    /* slots in use */
    uint32_t last_live_slot;              /* index + 1 */
    ARRAY(struct message) held_samples;
    uint32_t collections;
    struct map malloc_blocks; /* address to struct malloc_block * */
    struct {
        uint64_t bytes, shared_bytes;
        uint64_t read_ns, written_bytes;
        bool is_fresh; /* it is read at most once a drain */
    } resident;
    uint64_t samples_received;
    uint64_t cpu_at_open_ns; /* when the recorder reads_cpu_clocks */
    uint64_t counters_written[COUNTER_COUNT];
    void *extensions[RECORDER_EXTENSIONS];
};

struct image *image_find(const struct recorder *recorder, pid_t pid);
/* The process's id in the file. */
uint32_t image_file_id(struct image *image);
/* Call when a frame may have come to mean something else. */
void image_forget_places(struct image *image);

#endif
