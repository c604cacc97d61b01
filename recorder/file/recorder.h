/* What all the processes of a recording share: its settings, and the file being written. The
 * recorder runs in rt-record, or in a process of its own for the API, and never in the host. */
#ifndef RECORDER_FILE_RECORDER_H
#define RECORDER_FILE_RECORDER_H

#include <pthread.h>

#include "base/pattern.h"
#include "formats/settings.h"
#include "protocol/ring_read.h"
#include "recorder/file/catalog.h"

struct image;
struct recorder_extension;

enum recorder_extension_slot {
    RECORDS_CLOCKS,
    RECORDS_HEAP,
    RECORDS_PLUGINS,
    RECORDS_CALLS,
    RECORDS_LINES,
    RECORDS_GC_WARNINGS,
    RECORDS_SYMBOLS,
    RECORDER_EXTENSIONS,
};

struct recorder {
    struct settings settings;
    const char *command;
    const struct recorder_extension *const *extension_table; /* by slot */
    struct pattern thread_pattern;
    struct writer writer;
    struct catalog catalog;
    /* Held to change `images`, and to use an image's `reader` or `backlog`. These are all that the
     * second thread touches (recorder/stand_in.h). */
    pthread_mutex_t rings_lock;
    ARRAY(struct image *) images;
    _Atomic uint64_t backlog_bytes;
    message_batch latest_batch;     /* scratch */
    struct map object_files;        /* identity to struct object_file * */
    struct intern_table label_sets; /* arrays of catalog text: key, value, ... */
    struct map warnings_written;
    uint64_t start_ns;
    uint64_t images_seen;
    uint64_t time_samples; /* since the start, for --max-samples */
    bool has_reached_limit;
    bool is_attaching; /* the limit on time waits until the agent has started */
    bool has_seen_collector;
    bool has_seen_calls;
    /* A process reports its CPU time only when it ends, and a rotated file cannot wait for that. */
    bool reads_cpu_clocks;
    int write_failure; /* the errno that ended the current file early, or 0 */
    /* Of the current file. */
    uint64_t start_unix_ns;
    bool has_header; /* on disk */
    uint64_t last_object_id, last_block_id;
    uint64_t samples_accepted, samples_lost;
    uint64_t naming_ns;
    uint64_t processes_missed;      /* and not yet warned about */
    ARRAY(uint32_t) carried_places; /* scratch */
    void *extensions[RECORDER_EXTENSIONS];
};

#endif
