/* rt-record: starts a detached recorder, and then becomes the program with the agent preloaded. So
 * the caller deals with the program itself, and nothing has to be passed on. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "protocol/filters.h"
#include "protocol/obstacle.h"
#include "tools/filter_trial.h"
#include "tools/record/attached.h"
#include "tools/record/detach.h"
#include "tools/record/session.h"
#include "tools/record/snapshot_request.h"

enum {
    EXIT_RECORDER_FAILED = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
    PATIENCE_MS = 5000,
};

static int complain(const struct error *error, int status)
{
    messages_tell(error->message);
    return status;
}

/* Our own descriptors must not land on a standard one that the caller closed. */
static void occupy_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)!open("/dev/null", O_RDWR | O_CLOEXEC);
}

/* Checking --push runs a child, whose signal would stay pending if the caller has blocked it. */
static bool prepare_unnoticed(struct session *session, struct error *error)
{
    sigset_t pending, from_child;
    sigemptyset(&from_child);
    sigaddset(&from_child, SIGCHLD);
    sigpending(&pending);
    bool ok = session_prepare(session, error);
    if (session->options.push_url && !sigismember(&pending, SIGCHLD))
        sigtimedwait(&from_child, NULL, &(struct timespec){0});
    return ok;
}

static int refuse_program(const char *name, int failure)
{
    struct error error;
    if (failure == ENOENT || failure == ENOTDIR) {
        error_format(&error, "cannot run %s: not found; check its name, its interpreter and PATH",
                     name);
        return complain(&error, EXIT_NOT_FOUND);
    }
    error_format(&error, "cannot run %s: %s; name an executable file", name, strerror(failure));
    return complain(&error, EXIT_CANNOT_EXECUTE);
}

static int run_unprofiled(char **arguments, const char *reason)
{
    fprintf(stderr, "rt-record: %s is not profiled: %s\n", arguments[0], reason);
    execvp(arguments[0], arguments);
    return refuse_program(arguments[0], errno);
}

static int record(struct session *session)
{
    char **arguments = session->options.program;
    struct error error;
    if (!filters_allow_calls(system_calls, session->options.settings.wall, &error)) {
        if (session->options.push_url)
            pusher_hide_credentials();
        return run_unprofiled(arguments, error.message);
    }
    if (!filters_allow_calls(patching_calls, false, &error))
        filters_forbid_patching();
    if (!prepare_unnoticed(session, &error))
        return complain(&error, EXIT_RECORDER_FAILED);
    if (!detach(session_run, session, &error)) {
        output_file_abandon(&session->output);
        return complain(&error, EXIT_RECORDER_FAILED);
    }
    char obstacle[CHANNEL_TEXT_SIZE];
    if (obstacle_describe(arguments[0], true, NULL, obstacle))
        obstacle_report(session->socket_name, obstacle, true);
    execvp(arguments[0], arguments);
    int status = refuse_program(arguments[0], errno);
    struct request ending = {.type = REQUEST_FINISH};
    struct reply reply;
    channel_send(session->socket_name, &ending, NULL, 0, &reply, PATIENCE_MS);
    return status;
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
    else if (*options->program)
        return record(&session);
    else if (!(options->pid ? record_running_process : request_snapshot)(options, &error))
        return complain(&error, EXIT_RECORDER_FAILED);
    return 0;
}
