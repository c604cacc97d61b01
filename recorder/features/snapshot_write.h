/* Copies a finished snapshot into the file, and names its roots. The host wrote the memfd, so
 * nothing in it is trusted. */
#ifndef RECORDER_FEATURES_SNAPSHOT_WRITE_H
#define RECORDER_FEATURES_SNAPSHOT_WRITE_H

#include "base/error.h"
#include "protocol/heap_transfer.h"
#include "recorder/image/live_objects.h"
#include "recorder/image/mappings.h"

/* It keeps what it needs of its image, which may end before the snapshot is written. */
struct snapshot {
    struct snapshot_message message; /* only the key, until `pid` is set */
    const struct image *image;       /* NULL once it has ended */
    pid_t pid;
    uint32_t process; /* in the file */
    ARRAY(struct mapping) mappings;
    ARRAY(struct live_object) samples;
    uint64_t heard_ns;
    bool has_request;
    int failure;             /* an errno value */
    int graph_fd, hangup_fd; /* -1 when there is none; the second once the graph is written */
    int client_fd;           /* `rt-record --snapshot`, waiting for an answer; or -1 */
    bool is_kept_back;       /* until its process has no more to come */
    bool is_replaced;
};

/* Both false after filling `error` with the cause and the remedy. */
bool snapshot_read_header(const struct snapshot *snapshot, struct transfer_header *header,
                          struct error *error);
bool snapshot_write(struct recorder *recorder, const struct snapshot *snapshot,
                    struct error *error);

#endif
