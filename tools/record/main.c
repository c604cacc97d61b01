/* rt-record: runs a program with the agent preloaded, and is its recorder. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/common.h"
#include "base/output_file.h"
#include "include/rtprof.h"
#include "recorder/server.h"
#include "tools/record/program.h"
#include "tools/record/rotation.h"
#include "tools/record/snapshot_request.h"

struct session {
    struct record_options options;
    char command[CHANNEL_TEXT_SIZE];
    char socket_name[CHANNEL_NAME_SIZE];
    struct output_file output;
    struct recorder recorder;
    struct server server;
    struct program program;
    struct rotation rotation;
    struct outcome outcome;
};

/* Of a file that ends because its time is up. */
static const struct outcome whole_interval = {.is_complete = true};

static int complain(const struct error *error, int status)
{
    fprintf(stderr, "rt-record: %s\n", error->message);
    return status;
}

/* Our own descriptors must not land on a standard one that the caller closed. */
static void occupy_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)!open("/dev/null", O_RDWR | O_CLOEXEC);
}

static void join_arguments(char **arguments, char *text, size_t size)
{
    for (size_t used = 0; *arguments && used < size; arguments++)
        used += (size_t)snprintf(text + used, size - used, used ? " %s" : "%s", *arguments);
}

static bool prepare(struct session *session, struct error *error)
{
    const struct record_options *options = &session->options;
    join_arguments(options->program, session->command, sizeof session->command);
    recorder_init(&session->recorder, &options->settings, session->command);
    session->server = (struct server){.recorder = &session->recorder,
                                      .listener = channel_listen(session->socket_name)};
    if (session->server.listener < 0)
        return FAIL(error, "cannot make a Unix socket: %s", strerror(errno));
    if (!pattern_compile(&session->recorder.thread_pattern, options->threads, error) ||
        !rotation_open(&session->rotation, options, &session->recorder, &session->output, error) ||
        !environment_prepare(options, session->socket_name, error) ||
        !output_file_open(&session->output, options->output, error))
        return false;
    session->server.first_output = session->output.fd;
    return true;
}

static void print_summary(const struct session *session)
{
    const struct recorder *recorder = &session->recorder;
    const struct rotation *rotation = &session->rotation;
    uint64_t lost = rotation->lost_samples + recorder->samples_lost;
    if (!recorder->has_seen_collector && !session->outcome.signal)
        fputs("rt-record: no shared libgc was loaded, so only time was sampled; link a static one "
              "with `pkg-config --libs rtprof-static`\n",
              stderr);
    if (lost)
        fprintf(stderr, "rt-record: %" PRIu64 " records were lost; raise --ring-size\n", lost);
    uint64_t calls = recorder->settings.calls;
    /* A daemon may have yet to make its first call. */
    if (calls && !(calls & RTPROF_CALLS_LINES) && !recorder->has_seen_calls &&
        !recorder->images.count)
        fputs("rt-record: no calls were counted; build C and C++ with -finstrument-functions\n",
              stderr);
    if (session->options.quiet)
        return;
    char intervals[48] = "";
    if (rotation->files)
        snprintf(intervals, sizeof intervals, " in %" PRIu64 " intervals", rotation->files + 1);
    fprintf(stderr, "rt-record: wrote %" PRIu64 " records%s%s; next: rt-report %s\n",
            rotation->samples + recorder->writer.samples, intervals,
            recorder->images.count ? ", and records on while daemons remain" : "",
            session->output.path);
}

/* The caller may be waiting for its pipes to close, so the background process keeps none. */
static void detach_from_caller(struct session *session)
{
    setsid();
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    close(null);
    session->program.pid = 0;
    pusher_disown(&session->rotation.pusher);
}

/* SIGCHLD only tells that a push has ended. */
static bool is_told_to_stop(const struct program *program)
{
    struct signalfd_siginfo info;
    while (read(program->signals, &info, sizeof info) == sizeof info)
        if (info.ssi_signo != SIGCHLD)
            return true;
    return false;
}

static void record_daemons(struct session *session)
{
    const uint64_t grace_ns = NS_PER_SECOND;
    struct recorder *recorder = &session->recorder;
    uint64_t images_seen = recorder->images_seen;
    bool had_daemons = recorder->images.count > 0;
    struct error error;
    detach_from_caller(session);
    for (uint64_t last_ns = monotonic_ns(); monotonic_ns() - last_ns < grace_ns;) {
        if (server_step(&session->server, session->program.signals) &&
            is_told_to_stop(&session->program))
            break;
        /* How the program ended belongs to the file in which it did. */
        if (rotation_step(&session->rotation, &session->outcome))
            session->outcome = whole_interval;
        had_daemons |= recorder->images_seen != images_seen;
        if (recorder->images.count) {
            last_ns = monotonic_ns();
        } else if (had_daemons) {
            rotation_end_file(&session->rotation, &session->outcome, &error);
            had_daemons = false;
            images_seen = recorder->images_seen;
        }
    }
    session->outcome.is_complete = false;
    if (had_daemons)
        rotation_end_file(&session->rotation, &session->outcome, &error);
    rotation_push_file(&session->rotation);
}

static void finish(struct session *session)
{
    struct error error;
    bool may_have_daemons = program_left_descendants(&session->program, session->socket_name);
    server_catch_up(&session->server);
    if (!session->recorder.images_seen) {
        output_file_abandon(&session->output);
        explain_unprofiled(session->options.program[0], &error);
        complain(&error, 0);
        return;
    }
    if (rotation_end_file(&session->rotation, &session->outcome, &error))
        print_summary(session);
    else
        complain(&error, 0);
    pid_t background = may_have_daemons || session->recorder.images.count ? fork() : -1;
    if (background == 0) {
        record_daemons(session);
        _exit(0);
    }
    if (background < 0)
        rotation_push_file(&session->rotation);
    rotation_settle_pushes(&session->rotation);
}

static int record(struct session *session)
{
    struct error error;
    if (!prepare(session, &error))
        return complain(&error, EXIT_RECORDER_FAILED);
    int status = program_start(&session->program, session->options.program, &error);
    if (status != 0) {
        output_file_abandon(&session->output);
        return complain(&error, status);
    }
    session->server.program = session->program.pid;
    server_prepare_process();
    while (!server_step(&session->server, session->program.signals) ||
           !program_has_ended(&session->program, &session->outcome))
        rotation_step(&session->rotation, &whole_interval);
    finish(session);
    return session->outcome.exit_status;
}

int main(int argc, char **argv)
{
    static struct session session;
    const struct record_options *options = &session.options;
    struct error error;
    occupy_standard_descriptors();
    if (!record_options_parse(&session.options, argv + (argc > 0), &error))
        return complain(&error, EXIT_RECORDER_FAILED);
    if (options->help)
        record_options_print_help(stdout);
    else if (options->version)
        puts("rt-record " PACKAGE_VERSION);
    else if (!options->snapshot_pid)
        return record(&session);
    else if (!request_snapshot((pid_t)options->snapshot_pid, options->quiet, &error))
        return complain(&error, EXIT_RECORDER_FAILED);
    return 0;
}
