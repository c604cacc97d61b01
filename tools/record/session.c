/* The first process reports its exit and waits while the file is ended, so the caller finds it
 * whole. When it cannot, as in a crash, the recorder ends the file as soon as it is gone. */
#include "tools/record/session.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/arguments.h"
#include "base/common.h"
#include "recorder/file/warnings.h"
#include "recorder/image/extension.h"
#include "recorder/image/lifetime.h"
#include "tools/record/environment.h"

/* For a daemon that is just starting, and for one that is told to stop along with the recorder. */
static const uint64_t start_grace_ns = NS_PER_SECOND;
static const uint64_t stop_grace_ns = 5 * NS_PER_SECOND;

/* Of a file that ends while the program runs. */
static const struct outcome whole_interval = {.is_complete = true};

static void keep_request(struct server *server, const struct request *request, int *connection)
{
    struct session *session = (struct session *)server;
    if (session->connection >= 0)
        return;
    session->request = *request;
    session->connection = *connection;
    *connection = -1;
}

bool session_prepare(struct session *session, struct error *error)
{
    const struct record_options *options = &session->options;
    arguments_describe(options->program, options->settings.keep_arguments, session->command,
                       sizeof session->command);
    recorder_init(&session->recorder, &options->settings, session->command);
    session->connection = -1;
    session->server = (struct server){.recorder = &session->recorder,
                                      .listener = channel_listen(session->socket_name),
                                      .program = getpid(),
                                      .on_sync = keep_request};
    if (session->server.listener < 0)
        return FAIL(error, "cannot make a Unix socket: %s", strerror(errno));
    if (!pattern_compile(&session->recorder.thread_pattern, options->threads, error) ||
        !rotation_open(&session->rotation, options, &session->recorder, &session->output, error) ||
        !environment_prepare(options, session->socket_name, error) ||
        !program_open(&session->program, getpid(), error) ||
        !output_file_open(&session->output, options->output, error))
        return false;
    if (!rotation_start(&session->rotation, error)) {
        output_file_abandon(&session->output);
        return false;
    }
    session->server.first_output = session->output.fd;
    return true;
}

static bool end_file(struct session *session)
{
    struct error error;
    session->is_whole = !session->recorder.images.count;
    session->images_at_end = session->recorder.images_seen;
    if (rotation_end_file(&session->rotation, &session->outcome, &error))
        return true;
    messages_tell(error.message);
    return false;
}

static bool has_recorded_since_end(const struct session *session)
{
    return !session->is_whole || session->recorder.images_seen != session->images_at_end;
}

/* The first process is about to become a program that will not report its exit. */
static void note_obstacle(struct session *session, const char *text)
{
    messages_tell(text);
    session->has_told_obstacle = true;
    session->outcome = whole_interval;
    if (!session->recorder.images_seen)
        return;
    recorder_warn(&session->recorder, "%s.", text);
    end_file(session);
}

static void abandon(struct session *session, bool is_awaited)
{
    output_file_abandon(&session->output);
    if (session->recorder.processes_missed)
        messages_tell("nothing was recorded: the recorder could not take the program's ring; raise "
                      "`ulimit -n` or `ulimit -v`");
    else if (!is_awaited && !session->has_told_obstacle)
        fprintf(stderr,
                "rt-record: %s was not profiled: it did not load the agent; check that it uses "
                "glibc and starts\n",
                session->options.program[0]);
}

/* Unless the program awaits this, a terminal shows the shell's prompt by now. */
static void conclude(struct session *session, bool is_awaited)
{
    struct image *first = image_find(&session->recorder, session->program.pid);
    if (first)
        image_close(first);
    if (end_file(session)) {
        messages_tell_gaps(&session->rotation, is_awaited);
        if (!session->options.quiet && (is_awaited || !isatty(STDERR_FILENO)))
            messages_tell_result(&session->rotation);
    }
    /* In this order, so that a descendant is either still there or has connected. */
    session->may_have_daemons = program_left_descendants(&session->program, session->socket_name);
    server_catch_up(&session->server);
    session->may_have_daemons |= has_recorded_since_end(session);
    if (!session->may_have_daemons)
        rotation_push_file(&session->rotation);
    rotation_settle_pushes(&session->rotation);
}

/* The last handlers of exit may yet change the status, as a leak checker does. */
static void note_ending(struct session *session, const struct outcome *outcome, bool is_awaited)
{
    bool differs = outcome->exit_status != session->outcome.exit_status ||
                   outcome->signal != session->outcome.signal;
    session->outcome = *outcome;
    if (!session->is_concluded && !session->recorder.images_seen)
        abandon(session, is_awaited);
    else if (!session->is_concluded)
        conclude(session, is_awaited);
    else if (differs && session->recorder.images_seen)
        end_file(session);
    session->is_concluded = true;
    messages_close(&session->messages);
}

static void answer(struct session *session)
{
    const struct request *request = &session->request;
    server_catch_up(&session->server);
    if (request->type == REQUEST_FINISH) {
        struct outcome outcome = {.is_complete = true,
                                  .has_status = true,
                                  .exit_status = (int)(request->values[0] & 0xff),
                                  .program_cpu_ns =
                                      excess(request->values[1], session->program.cpu_before_ns)};
        note_ending(session, &outcome, true);
    } else if (!session->is_concluded) {
        note_obstacle(session, request->text);
    }
    extension_reply(session->connection, "");
    close(session->connection);
    session->connection = -1;
}

static void record_program(struct session *session)
{
    struct program *program = &session->program;
    for (bool has_ended = false; !has_ended;) {
        /* An abandoned output must not be begun. */
        if (session->is_concluded && !session->recorder.images_seen)
            return;
        has_ended = (server_step(&session->server, program->pidfd) || program->pidfd < 0) &&
                    program_has_ended(program);
        if (session->connection >= 0)
            answer(session);
        if (!session->is_concluded && rotation_step(&session->rotation, &whole_interval))
            output_file_mark(session->output.fd, program->pid);
        messages_follow(&session->messages, program);
    }
    /* Where the kernel no longer tells, an end that was not announced is most likely a kill. */
    struct outcome outcome = session->outcome;
    program_read_status(program, &outcome);
    server_catch_up(&session->server);
    note_ending(session, &outcome, false);
}

static bool is_told_to_stop(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    bool is_told = false;
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        is_told = true;
    return is_told;
}

static void record_daemons(struct session *session)
{
    struct recorder *recorder = &session->recorder;
    uint64_t stop_ns = UINT64_MAX;
    output_file_mark(session->output.fd, 0);
    for (uint64_t last_ns = monotonic_ns();
         monotonic_ns() < min_u64(last_ns + start_grace_ns, stop_ns);) {
        server_step(&session->server, -1);
        if (is_told_to_stop())
            stop_ns = min_u64(stop_ns, monotonic_ns() + stop_grace_ns);
        /* How the program ended belongs to the file in which it did. */
        if (rotation_step(&session->rotation, &session->outcome))
            session->outcome = whole_interval;
        if (recorder->images.count)
            last_ns = monotonic_ns();
        else if (has_recorded_since_end(session))
            end_file(session);
    }
    session->outcome.is_complete = false;
    if (has_recorded_since_end(session))
        end_file(session);
    rotation_push_file(&session->rotation);
}

/* The program may wipe a password from its own, and `pkill -f` should not find us by them. */
static void wipe_arguments(char **program)
{
    while (*++program)
        memset(*program, 0, strlen(*program));
}

void session_run(void *argument)
{
    struct session *session = argument;
    wipe_arguments(session->options.program);
    server_prepare_process();
    messages_open(&session->messages);
    record_program(session);
    /* Those that have come so far were for the program. */
    is_told_to_stop();
    if (session->may_have_daemons)
        record_daemons(session);
    /* Not left to exit, which first frees the memory: readers are waiting for the lock. */
    if (session->recorder.images_seen)
        close(session->output.fd);
    close(session->server.listener);
    rotation_finish_pushes(&session->rotation);
}
