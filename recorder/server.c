#include "recorder/server.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/common.h"
#include "base/process.h"
#include "recorder/file/warnings.h"
#include "recorder/image/extension.h"
#include "recorder/image/lifetime.h"

static const uint64_t shortest_pause_ns = 250 * NS_PER_US;
static const uint64_t first_pause_ns = 4 * NS_PER_MS;
static const uint64_t longest_pause_ns = 80 * NS_PER_MS;
static const uint64_t shortest_flush_ns = 250 * NS_PER_MS;
static const uint64_t longest_flush_ns = NS_PER_SECOND;
static const uint64_t asking_ns = 250 * NS_PER_MS;
static const uint64_t silent_connection_ns = 60 * NS_PER_SECOND;
static const uint64_t accept_pause_ns = 4 * NS_PER_MS;

enum {
    MAX_ACCEPTS_AT_ONCE =
        64 /* so that a stream of new processes does not keep the others waiting */
};

void server_prepare_process(void)
{
    descriptors_raise_limit();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* A download would stall the draining; rt-report can fetch debug files afterwards. */
    unsetenv("DEBUGINFOD_URLS");
}

static pid_t parent_of(pid_t pid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    /* "pid (name) S ppid", where the name may hold anything. */
    const char *end = strrchr(text, ')');
    return end && strlen(end) > 4 ? (pid_t)strtol(end + 4, NULL, 10) : 0;
}

static bool is_owner(const struct ucred *peer)
{
    return peer->uid == geteuid() || peer->uid == 0;
}

static bool is_admitted(const struct server *server, const struct ucred *peer)
{
    if (is_owner(peer))
        return true;
    for (pid_t pid = peer->pid; pid > 0; pid = parent_of(pid))
        if (pid == server->program || image_find(server->recorder, pid))
            return true;
    return false;
}

static ssize_t receive(int connection, struct request *request, int fds[CHANNEL_MAX_FDS])
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
    struct iovec body = {request, sizeof *request};
    struct msghdr message = {.msg_iov = &body,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *rights = size >= 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (rights && rights->cmsg_type == SCM_RIGHTS)
        memcpy(fds, CMSG_DATA(rights),
               min_u64(rights->cmsg_len - CMSG_LEN(0), CHANNEL_MAX_FDS * sizeof(int)));
    request->text[sizeof request->text - 1] = '\0';
    return size;
}

static void greet(struct server *server, pid_t pid, const struct request *hello, int *fds)
{
    /* The wait for a safe moment is no part of the recording. */
    if (server->recorder->is_attaching && !server->recorder->images_seen)
        server->recorder->start_ns = min_u64(hello->time_ns, monotonic_ns());
    struct image *before_exec = image_find(server->recorder, pid);
    if (before_exec)
        image_close(before_exec);
    if (!image_open(server->recorder, pid, hello, fds[0], fds[1]))
        server->recorder->processes_missed++;
    fds[1] = -1;
    stand_in_watch_rings(&server->stand_in, server->recorder);
    /* Last, since emptying a large file takes a while. */
    if (server->recorder->writer.fd < 0)
        recorder_begin_file(server->recorder, server->first_output);
}

/* The program's descendants are admitted too, but the profile is not theirs to read. */
static void hand_out_copy(struct server *server, int connection, int fd)
{
    struct ucred peer;
    struct error error = {"only its recorder's user and root may copy its profile; leave out -o"};
    bool ok =
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        is_owner(&peer) && recorder_copy_file(server->recorder, fd, &error);
    extension_reply(connection, ok ? "" : error.message);
}

static void dispatch(struct server *server, struct server_connection *connection,
                     const struct request *request, int *fds)
{
    if (request->type == REQUEST_HELLO) {
        greet(server, connection->pid, request, fds);
    } else if (request->type == REQUEST_COPY) {
        hand_out_copy(server, connection->fd, fds[0]);
    } else if (request->type == REQUEST_SYNC || request->type == REQUEST_FINISH) {
        if (server->on_sync && connection->pid == server->program)
            server->on_sync(server, request, &connection->fd);
        else
            extension_reply(connection->fd, "");
    } else if (request->type == REQUEST_WARNING) {
        recorder_warn(server->recorder, "%.*s.", CHANNEL_TEXT_SIZE - 1, request->text);
    } else {
        CALL_EXTENSIONS(server->recorder, on_request, server->recorder,
                        image_find(server->recorder, connection->pid), request, fds,
                        &connection->fd);
    }
}

/* Returns whether the connection is finished with. */
static bool serve(struct server *server, struct server_connection *connection)
{
    struct request request;
    int fds[CHANNEL_MAX_FDS] = {-1, -1};
    ssize_t size = receive(connection->fd, &request, fds);
    if (size < 0 && errno == EAGAIN &&
        monotonic_ns() - connection->accepted_ns < silent_connection_ns)
        return false;
    if (size == sizeof request && request.protocol == CHANNEL_PROTOCOL)
        dispatch(server, connection, &request, fds);
    else if (size > 0)
        recorder_warn(server->recorder,
                      "Process %d has another version of rtprof, and is left out.",
                      connection->pid);
    for (int i = 0; i < CHANNEL_MAX_FDS; i++)
        if (fds[i] >= 0)
            close(fds[i]);
    if (connection->fd >= 0)
        close(connection->fd);
    return true;
}

static void serve_waiting_connections(struct server *server)
{
    size_t kept = 0;
    ARRAY_EACH(connection, &server->connections)
        if (!serve(server, connection))
            server->connections.items[kept++] = *connection;
    server->connections.count = kept;
}

/* Takes `fd`. */
static void admit(struct server *server, int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || !is_admitted(server, &peer))
        recorder_warn(server->recorder,
                      "A process of another user, not descended from the program, was refused.");
    else if (ARRAY_PUSH(&server->connections,
                        (struct server_connection){fd, peer.pid, monotonic_ns()}))
        return;
    else
        server->recorder->processes_missed++;
    close(fd);
}

/* Returns an errno value. Whoever is not accepted waits in the kernel, and loses nothing by it. */
static int accept_one(struct server *server)
{
    /* A connection that has yet to speak needs the last descriptors for what it carries. */
    bool has_room =
        !server->connections.count || spare_descriptors_hold(&server->spares, server->listener);
    spare_descriptors_release(&server->spares);
    if (!has_room)
        return EMFILE;
    int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return errno;
    admit(server, fd);
    return 0;
}

/* Each is served before the next is accepted, so that few hold a descriptor at once. */
static void serve_connections(struct server *server, bool has_new)
{
    int failure = has_new ? 0 : EAGAIN;
    spare_descriptors_release(&server->spares);
    serve_waiting_connections(server);
    for (int count = 0; !failure && count < MAX_ACCEPTS_AT_ONCE; count++) {
        failure = accept_one(server);
        serve_waiting_connections(server);
    }
    if (failure && failure != EAGAIN)
        server->next_accept_ns = monotonic_ns() + accept_pause_ns;
    spare_descriptors_hold(&server->spares, server->listener);
}

static void close_ended_images(struct server *server, bool asks_each)
{
    /* Backwards, because closing an image moves the last one into its place. */
    for (size_t i = server->recorder->images.count; i > 0; i--) {
        struct image *image = server->recorder->images.items[i - 1];
        if (image->pidfd >= 0 ? watch_list_is_ready(&server->watched, image->pidfd)
                              : asks_each && process_has_ended(image->pid))
            image_close(image);
    }
}

/* Returns whether `extra_fd` is ready. With `asks_each`, it also looks for the end of processes
 * that have no descriptor to wait on. */
static bool wait_and_serve(struct server *server, int extra_fd, uint64_t timeout_ns, bool asks_each)
{
    struct watch_list *watched = &server->watched;
    int listener = monotonic_ns() >= server->next_accept_ns ? server->listener : -1;
    watch_list_clear(watched);
    watch_list_add(watched, extra_fd);
    watch_list_add(watched, listener);
    for (size_t i = server->recorder->images.count; i > 0; i--)
        watch_list_add(watched, server->recorder->images.items[i - 1]->pidfd);
    ARRAY_EACH(connection, &server->connections)
        watch_list_add(watched, connection->fd);
    watch_list_wait(watched, timeout_ns);
    bool is_extra_ready = watch_list_is_ready(watched, extra_fd);
    bool has_new = watch_list_is_ready(watched, listener);
    close_ended_images(server, asks_each);
    if (has_new || server->connections.count)
        serve_connections(server, has_new);
    return is_extra_ready;
}

/* Waking costs more than draining, so the pause grows until the fullest ring is a sixteenth full.
 * The exact modes make the host wait for room, so they are always drained promptly. */
static uint64_t next_pause_ns(const struct server *server, double fullest)
{
    const struct settings *settings = &server->recorder->settings;
    bool must_keep_up = settings->alloc_interval == 1 || settings->calls;
    double factor = fullest > 1.0 / 32 ? 1 / (16 * fullest) : 2;
    uint64_t pause_ns = (uint64_t)((double)server->pause_ns * factor);
    return max_u64(min_u64(pause_ns, must_keep_up ? NS_PER_MS : longest_pause_ns),
                   shortest_pause_ns);
}

/* It bounds what a killed recorder loses, which is to be a small part of the run. Counts of calls
 * end at a flush, so theirs stay frequent. */
static uint64_t next_flush_ns(const struct recorder *recorder, uint64_t now_ns)
{
    uint64_t part_ns = recorder->settings.calls ? 0 : excess(now_ns, recorder->start_ns) / 8;
    return max_u64(min_u64(part_ns, longest_flush_ns), shortest_flush_ns);
}

bool server_step(struct server *server, int extra_fd)
{
    struct recorder *recorder = server->recorder;
    uint64_t images_seen = recorder->images_seen;
    uint64_t start_ns = monotonic_ns();
    bool is_ready = wait_and_serve(server, extra_fd, excess(server->next_drain_ns, start_ns),
                                   start_ns >= server->next_asking_ns);
    if (start_ns >= server->next_asking_ns)
        server->next_asking_ns = start_ns + asking_ns;
    uint64_t now_ns = monotonic_ns();
    /* A new process is looked at soon: its files may be temporary, and its rate is unknown. */
    if (recorder->images_seen != images_seen) {
        server->pause_ns = first_pause_ns;
        server->next_drain_ns = min_u64(server->next_drain_ns, now_ns + first_pause_ns);
    }
    if (now_ns >= server->next_drain_ns) {
        server->pause_ns = next_pause_ns(server, recorder_drain(recorder));
        server->next_drain_ns = now_ns + server->pause_ns;
    }
    if (now_ns >= server->next_flush_ns) {
        recorder_flush(recorder);
        server->next_flush_ns = now_ns + next_flush_ns(recorder, now_ns);
    }
    return is_ready;
}

void server_catch_up(struct server *server)
{
    uint64_t images_seen;
    do {
        images_seen = server->recorder->images_seen;
        server->next_accept_ns = 0;
        wait_and_serve(server, -1, 0, true);
    } while (server->recorder->images_seen != images_seen);
    if (server->next_accept_ns && poll(&(struct pollfd){server->listener, POLLIN, 0}, 1, 0) > 0)
        server->recorder->processes_missed++;
}
