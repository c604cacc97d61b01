#include "recorder/features/snapshots.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/common.h"
#include "recorder/features/snapshot_clients.h"
#include "recorder/features/snapshot_write.h"
#include "recorder/file/warnings.h"

enum {
    MAX_SNAPSHOTS = 1024
};

/* For the half of an announcement that has not come. */
static const uint64_t announcement_patience_ns = 10 * NS_PER_SECOND;

struct snapshots {
    ARRAY(struct snapshot) list;
    snapshot_clients clients;
};

static struct snapshots *state_of(struct recorder *recorder)
{
    return extension_state(recorder, &recorder->extensions[RECORDS_HEAP], sizeof(struct snapshots));
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void release(struct snapshot *snapshot)
{
    ARRAY_EACH(mapping, &snapshot->mappings)
        mapping->file->users--;
    ARRAY_FREE(&snapshot->mappings);
    ARRAY_FREE(&snapshot->samples);
    close_if_open(&snapshot->graph_fd);
    close_if_open(&snapshot->hangup_fd);
    close_if_open(&snapshot->client_fd);
}

/* The message and the request come in either order. */
static struct snapshot *find_or_add(struct recorder *recorder, uint64_t key)
{
    struct snapshots *state = state_of(recorder);
    if (!state)
        return NULL;
    ARRAY_EACH(snapshot, &state->list)
        if (snapshot->message.key == key)
            return snapshot;
    struct snapshot added = {.message.key = key,
                             .heard_ns = monotonic_ns(),
                             .graph_fd = -1,
                             .hangup_fd = -1,
                             .client_fd = -1};
    if (state->list.count < MAX_SNAPSHOTS && ARRAY_PUSH(&state->list, added))
        return &state->list.items[state->list.count - 1];
    recorder_warn(recorder, "A heap snapshot was dropped: too many were waiting to be written.");
    return NULL;
}

static int take_client(const struct image *image)
{
    struct snapshots *state = image->recorder->extensions[RECORDS_HEAP];
    return state ? snapshot_clients_take(&state->clients, image) : -1;
}

static bool copy_from_image(struct snapshot *snapshot, const struct image *image)
{
    ARRAY_EACH(mapping, &image->mappings) {
        if (!ARRAY_PUSH(&snapshot->mappings, *mapping))
            return false;
        mapping->file->users++;
    }
    ARRAY_EACH(object, &image->live)
        if (object->address && !ARRAY_PUSH(&snapshot->samples, *object))
            return false;
    return true;
}

static bool on_message(struct image *image, const struct message *message)
{
    const struct snapshot_message *body = (const void *)message->body;
    if (message->type != MESSAGE_SNAPSHOT || message->size < sizeof *body ||
        body->cause >= SNAPSHOT_CAUSES)
        return false;
    struct snapshot *snapshot = find_or_add(image->recorder, body->key);
    if (!snapshot || snapshot->pid)
        return true;
    snapshot->message = *body;
    snapshot->image = image;
    snapshot->pid = image->pid;
    snapshot->process = image_file_id(image);
    snapshot->is_kept_back = body->cause != SNAPSHOT_ON_REQUEST;
    if (body->cause != SNAPSHOT_OF_GROWTH)
        snapshot->client_fd = take_client(image);
    if (body->failure) {
        snapshot->failure = (int)(body->failure & INT32_MAX);
        snapshot->has_request = true;
    } else if (!copy_from_image(snapshot, image)) {
        snapshot->failure = ENOMEM;
    }
    return true;
}

static void accept_graph(struct recorder *recorder, const struct request *request, int *fds)
{
    struct snapshot *snapshot = find_or_add(recorder, request->values[0]);
    if (!snapshot || snapshot->has_request)
        return;
    snapshot->has_request = true;
    if (fds[1] < 0) {
        snapshot->failure = EMFILE;
        return;
    }
    snapshot->graph_fd = fds[0];
    snapshot->hangup_fd = fds[1];
    fds[0] = fds[1] = -1;
}

static void accept_client(struct recorder *recorder, pid_t pid, int *connection)
{
    struct snapshots *state = state_of(recorder);
    if (state)
        snapshot_clients_add(&state->clients, recorder, pid, connection);
}

static bool on_request(struct recorder *recorder, struct image *image,
                       const struct request *request, int *fds, int *connection)
{
    (void)image;
    if (request->type == REQUEST_SNAPSHOT_READY)
        accept_graph(recorder, request, fds);
    else if (request->type == REQUEST_SNAPSHOT_WANTED)
        accept_client(recorder, (pid_t)(request->values[0] & INT32_MAX), connection);
    else
        return false;
    return true;
}

/* Whether there is nothing more to wait for. At the end of a file it waits for the graph. */
static bool has_settled(struct snapshot *snapshot, bool is_file_end)
{
    if (!snapshot->pid || !snapshot->has_request) {
        if (!is_file_end && monotonic_ns() - snapshot->heard_ns < announcement_patience_ns)
            return false;
        snapshot->failure = ETIMEDOUT;
        return true;
    }
    struct pollfd hangup = {.fd = snapshot->hangup_fd};
    int timeout_ms = is_file_end ? SNAPSHOT_PATIENCE_SECONDS * 1000 : 0;
    if (hangup.fd >= 0 && TEMP_FAILURE_RETRY(poll(&hangup, 1, timeout_ms)) <= 0 && !is_file_end)
        return false;
    close_if_open(&snapshot->hangup_fd);
    return true;
}

/* 0 unless it is finished and good. */
static uint64_t marked_bytes_of(const struct snapshot *snapshot)
{
    struct transfer_header header;
    struct error error;
    return snapshot->hangup_fd < 0 && snapshot_read_header(snapshot, &header, &error)
               ? header.marked_bytes
               : 0;
}

static bool is_earlier_growth(const struct snapshot *snapshot, const struct snapshot *later)
{
    return snapshot->message.cause == SNAPSHOT_OF_GROWTH && snapshot->process == later->process &&
           snapshot->message.time_ns < later->message.time_ns;
}

static void mark_replaced(struct snapshots *state, const struct snapshot *later)
{
    if (later->message.cause != SNAPSHOT_OF_GROWTH || !marked_bytes_of(later))
        return;
    ARRAY_EACH(snapshot, &state->list)
        snapshot->is_replaced |= is_earlier_growth(snapshot, later);
}

/* A heap that is largest at exit needs no second snapshot for its peak. */
static void drop_lesser_peaks(struct snapshots *state, const struct snapshot *at_exit)
{
    ARRAY_EACH(snapshot, &state->list) {
        uint64_t bytes = is_earlier_growth(snapshot, at_exit) ? marked_bytes_of(snapshot) : 0;
        snapshot->is_replaced |= bytes && bytes <= marked_bytes_of(at_exit);
    }
}

/* Returns whether the snapshot is finished with. */
static bool advance(struct recorder *recorder, struct snapshot *snapshot, bool is_file_end)
{
    struct transfer_header header;
    struct error error = {""};
    if (snapshot->is_replaced)
        return true;
    if (!has_settled(snapshot, is_file_end))
        return false;
    if (snapshot_read_header(snapshot, &header, &error) && snapshot->is_kept_back && !is_file_end)
        return false;
    if (*error.message || !snapshot_write(recorder, snapshot, &error))
        recorder_warn(recorder, "A heap snapshot of process %d failed: %s.", snapshot->pid,
                      error.message);
    snapshot_client_answer(snapshot->client_fd, error.message);
    snapshot->client_fd = -1;
    return true;
}

/* A process's peak is written only when no later one can replace it any more. The snapshot at exit
 * waits with it, since a reader judges a process by its peak and must meet that first. */
static bool process_is_unsettled(const struct snapshots *state, const struct snapshot *snapshot)
{
    ARRAY_EACH(other, &state->list)
        if (other->process == snapshot->process && (other->hangup_fd >= 0 || !other->has_request))
            return true;
    return false;
}

static void advance_all(struct recorder *recorder, bool is_file_end)
{
    struct snapshots *state = recorder->extensions[RECORDS_HEAP];
    if (!state)
        return;
    for (size_t i = state->list.count; i > 0; i--) {
        struct snapshot *snapshot = &state->list.items[i - 1];
        if (!snapshot->is_replaced && has_settled(snapshot, is_file_end))
            mark_replaced(state, snapshot);
    }
    ARRAY_EACH(snapshot, &state->list)
        if (snapshot->message.cause == SNAPSHOT_AT_EXIT)
            drop_lesser_peaks(state, snapshot);
    ARRAY_EACH(snapshot, &state->list)
        if (!snapshot->image && !process_is_unsettled(state, snapshot))
            snapshot->is_kept_back = false;
    size_t kept = 0;
    ARRAY_EACH(snapshot, &state->list) {
        if (advance(recorder, snapshot, is_file_end))
            release(snapshot);
        else
            state->list.items[kept++] = *snapshot;
    }
    state->list.count = kept;
}

static void on_flush(struct recorder *recorder)
{
    advance_all(recorder, false);
}

static void on_file_end(struct recorder *recorder)
{
    advance_all(recorder, true);
}

static void on_image_end(struct image *image)
{
    struct snapshots *state = image->recorder->extensions[RECORDS_HEAP];
    snapshot_client_answer(take_client(image), "it ended before it collected again");
    if (state)
        ARRAY_EACH(snapshot, &state->list)
            if (snapshot->image == image)
                snapshot->image = NULL;
}

static void on_free(struct recorder *recorder)
{
    struct snapshots *state = recorder->extensions[RECORDS_HEAP];
    if (!state)
        return;
    ARRAY_EACH(snapshot, &state->list)
        release(snapshot);
    ARRAY_FREE(&state->list);
    ARRAY_FREE(&state->clients);
    free(state);
}

const struct recorder_extension heap_recorder = {.on_message = on_message,
                                                 .on_request = on_request,
                                                 .on_flush = on_flush,
                                                 .on_file_end = on_file_end,
                                                 .on_image_end = on_image_end,
                                                 .on_free = on_free};
