#include "tools/record/snapshot_request.h"

#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/common.h"
#include "protocol/heap_transfer.h"
#include "tools/attach/entry.h"
#include "tools/attach/freeze.h"
#include "tools/attach/recorded.h"
#include "tools/record/attached.h"

enum {
    /* After this a recorded process that has not begun to collect counts as idle. */
    IDLE_MS = 100,
    /* For one that cannot be entered. */
    ALLOCATION_PATIENCE_SECONDS = 10,
    WRITING_PATIENCE_SECONDS = 2 * SNAPSHOT_PATIENCE_SECONDS,
};

static bool is_ready(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, timeout_ms) > 0;
}

/* Returns the connection on which the answer comes, or -1. */
static int send_to_recorder(const struct target *target, const struct recorded *recorded,
                            enum request_type type, int fd, struct error *error)
{
    struct ucred recorder = {0};
    int connection = recorded_connect(target, recorded, error);
    if (connection < 0)
        return -1;
    /* One that runs beside the process in a container knows it by another number. */
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &recorder, &(socklen_t){sizeof recorder});
    long pid = process_shares_namespace(recorder.pid, "pid")
                   ? target->pid
                   : task_status_number(target->pid, "NStgid");
    struct request request = {.type = type, .values = {(uint64_t)pid}};
    channel_send_on(connection, &request, &fd, fd >= 0);
    return connection;
}

/* Closes the connection. */
static bool take_answer(int connection, struct error *error)
{
    struct reply reply;
    bool has_come = recv(connection, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
    close(connection);
    if (!has_come)
        return FAIL(error, "its recorder did not answer; run this as root or as that one's user");
    return !*reply.text || FAIL(error, "%.*s", CHANNEL_TEXT_SIZE - 1, reply.text);
}

static bool copy_idle_process(struct visit *visit, const struct recorded *recorded,
                              const struct record_options *options, struct error *error)
{
    struct cargo cargo = {0};
    if (!target_open(&visit->target, error))
        return false;
    if (!recorded_owes_snapshot(&visit->target, recorded))
        return true;
    bool ok = entry_survey(&visit->target, &visit->layout, error) &&
              attached_load_cargo(&cargo, options, error) && visit_begin(visit, &cargo, error) &&
              freeze_for_copy(visit, error);
    cargo_free(&cargo);
    visit_end(visit);
    return ok;
}

static bool add_to_profile(struct visit *visit, const struct recorded *recorded,
                           const struct record_options *options, struct error *error)
{
    struct error obstacle;
    int connection = send_to_recorder(&visit->target, recorded, REQUEST_SNAPSHOT_WANTED, -1, error);
    if (connection < 0)
        return false;
    bool has_begun =
        is_ready(connection, IDLE_MS) || copy_idle_process(visit, recorded, options, &obstacle);
    int seconds = has_begun ? WRITING_PATIENCE_SECONDS : ALLOCATION_PATIENCE_SECONDS;
    if (is_ready(connection, seconds * 1000) || has_begun)
        return take_answer(connection, error);
    close(connection);
    return FAIL(error,
                "none came within %d s, and it cannot be entered: %.800s. The request stands, and "
                "is met when it next collects",
                seconds, obstacle.message);
}

static bool ask_for_copy(const struct target *target, const struct recorded *recorded, int fd,
                         struct error *error)
{
    int connection = send_to_recorder(target, recorded, REQUEST_COPY, fd, error);
    if (connection >= 0)
        is_ready(connection, WRITING_PATIENCE_SECONDS * 1000);
    return connection >= 0 && take_answer(connection, error);
}

/* Through memory, since the recorder may be another user's, and could keep our file open. */
static bool copy_profile(const struct target *target, const struct recorded *recorded,
                         const struct output_file *output, struct error *error)
{
    int memory = memfd_create("profile", MFD_CLOEXEC);
    if (memory < 0)
        return FAIL_NO_MEMORY(error);
    bool ok = ask_for_copy(target, recorded, memory, error);
    if (ok) {
        (void)!ftruncate(output->fd, 0);
        int failure = file_copy_start(output->fd, memory, (size_t)lseek(memory, 0, SEEK_END));
        ok = !failure || FAIL(error,
                              "its own profile has the snapshot, but %s cannot be written: %s; "
                              "read that one",
                              output->path, strerror(failure));
    }
    close(memory);
    return ok;
}

static bool snapshot_recorded(struct visit *visit, const struct recorded *recorded,
                              const struct record_options *options, struct error *error)
{
    struct output_file copy;
    if (!options->names_output)
        return add_to_profile(visit, recorded, options, error);
    if (!output_file_open(&copy, options->output, error))
        return false;
    if (add_to_profile(visit, recorded, options, error) &&
        copy_profile(&visit->target, recorded, &copy, error))
        return true;
    output_file_abandon(&copy);
    return false;
}

static bool ask_own_recorder(struct attached *attached, struct error *error)
{
    struct recorded own = {0};
    memcpy(own.recorder, attached->socket_name, sizeof own.recorder);
    int connection =
        send_to_recorder(&attached->visit.target, &own, REQUEST_SNAPSHOT_WANTED, -1, error);
    if (connection < 0)
        return false;
    server_catch_up(&attached->server);
    if (!freeze_for_copy(&attached->visit, error)) {
        close(connection);
        return false;
    }
    /* The recorder answers also when the process or its copy ends. */
    while (!server_step(&attached->server, connection))
        recorder_flush(&attached->recorder);
    return take_answer(connection, error);
}

static bool snapshot_unrecorded(struct attached *attached, struct error *error)
{
    struct error later;
    attached->options.settings.hz = attached->options.settings.alloc_interval = 0;
    if (!attached_begin(attached, error))
        return false;
    bool is_taken = ask_own_recorder(attached, error);
    bool ok = attached_end(attached, is_taken ? error : &later) && is_taken;
    if (!is_taken)
        output_file_abandon(&attached->output);
    return ok;
}

bool request_snapshot(const struct record_options *options, struct error *error)
{
    static struct attached attached = {.visit.link = -1};
    struct visit *visit = &attached.visit;
    const pid_t pid = (pid_t)options->snapshot_pid;
    struct recorded recorded;
    struct error cause;
    attached.options = *options;
    bool ok = target_find(&visit->target, pid, &cause);
    /* Without its memory, a recording that has reached its limit cannot be told from another. */
    if (ok)
        target_open(&visit->target, &cause);
    bool is_recorded = ok && recorded_find(&visit->target, &recorded);
    if (!ok || !(is_recorded ? snapshot_recorded(visit, &recorded, options, &cause)
                             : snapshot_unrecorded(&attached, &cause)))
        return FAIL(error, "no snapshot of process %d: %s", pid, cause.message);
    if (!options->quiet && is_recorded && !options->names_output)
        fprintf(stderr,
                "rt-record: the profile of process %d has a snapshot; next: rt-report why\n", pid);
    else if (!options->quiet)
        fprintf(stderr, "rt-record: wrote a snapshot of process %d; next: rt-report why %s\n", pid,
                options->output);
    return true;
}
