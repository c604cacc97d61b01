/* The recorder that the C API starts (library/spawn.c). Not for people to run.
 *
 * Arguments: the host's pid, the settings, a pattern for threads. Descriptor 3 is the output and 4
 * the listening socket. It ends when the host asks it to, or is gone. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/arguments.h"
#include "base/common.h"
#include "base/output_file.h"
#include "recorder/image/extension.h"
#include "recorder/image/image.h"
#include "recorder/server.h"

enum {
    OUTPUT_FD = 3,
    LISTENER_FD = 4
};

struct api_server {
    struct server server;
    bool is_finished;
    bool has_synced;
    uint64_t samples_at_sync;
};

// NOLINTNEXTLINE(readability-non-const-parameter): the server gives the type.
static void on_sync(struct server *server, const struct request *request, int *connection)
{
    struct api_server *api = (struct api_server *)server;
    struct error error;
    bool ok = recorder_end_file(server->recorder, &(struct outcome){.is_complete = true}, &error);
    api->has_synced = true;
    api->samples_at_sync = server->recorder->samples_accepted;
    api->is_finished = request->type == REQUEST_FINISH;
    /* Before the answer, since the host may start on the same file at once. */
    if (api->is_finished) {
        server->recorder->writer.failure = EBADF;
        ARRAY_EACH(image, &server->recorder->images)
            (*image)->reader.ring.header->wants_no_more = true;
        output_file_mark(OUTPUT_FD, 0);
        flock(OUTPUT_FD, LOCK_UN);
    }
    extension_reply(*connection, ok ? "" : error.message);
}

static void serve_until_host_ends(struct api_server *api)
{
    struct recorder *recorder = api->server.recorder;
    int host = (int)syscall(SYS_pidfd_open, api->server.program, 0);
    while (!api->is_finished && !server_step(&api->server, host))
        if (host < 0 && kill(api->server.program, 0) != 0)
            break;
    if (api->is_finished)
        return;
    struct error error;
    server_catch_up(&api->server);
    recorder_drain(recorder);
    bool is_complete = api->has_synced && recorder->samples_accepted == api->samples_at_sync;
    if (!is_complete)
        recorder_end_file(recorder, &(struct outcome){.is_complete = false}, &error);
}

int main(int argc, char **argv)
{
    struct settings settings;
    if (argc != 4 || !settings_parse(argv[2], &settings)) {
        fputs("This program is started by librtprof; use rt-record instead.\n", stderr);
        return 2;
    }
    static struct recorder recorder;
    static char command[CHANNEL_TEXT_SIZE];
    static struct api_server api;
    api = (struct api_server){.server = {.recorder = &recorder,
                                         .listener = LISTENER_FD,
                                         .first_output = OUTPUT_FD,
                                         .program = (pid_t)strtol(argv[1], NULL, 10),
                                         .on_sync = on_sync}};
    struct error error;
    arguments_describe_process(api.server.program, settings.keep_arguments, command,
                               sizeof command);
    server_prepare_process();
    recorder_init(&recorder, &settings, command);
    if (*argv[3] && !pattern_compile(&recorder.thread_pattern, argv[3], &error))
        return 2;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    serve_until_host_ends(&api);
    return 0;
}
