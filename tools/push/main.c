/* The private program behind `rt-record --push`: sends the profile on stdin to Pyroscope. Being
 * apart, it keeps libcurl's start-up and the network's delays out of the recorder. It prints one
 * line when it fails, and nothing otherwise. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/profile_load.h"
#include "base/common.h"
#include "reports/exports/pprof.h"
#include "tools/push/client.h"

enum {
    NICENESS = 10,
    LIFETIME_IN_TIMEOUTS = 6,
    LIFETIME_MARGIN_SECONDS = 60,
};

/* Pyroscope's defaults are 16,000 samples, a depth of 1,000, 30 labels to a series, and 4 MiB
 * before compression. A part takes one more sample when it is almost full, and that can bring 1,000
 * new names, files and module paths. */
static const struct pprof_limits limits = {
    .samples = 16000, .depth = 1000, .labels = 10, .text_bytes = 1024, .full_bytes = 768 << 10};

static bool push_part(struct client *client, struct pprof_export *export, struct error *error)
{
    char *body = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&body, &size);
    bool ok = out && pprof_write_part(export, out) && !ferror(out);
    if (out && fclose(out) != 0)
        ok = false;
    ok = (ok || FAIL_NO_MEMORY(error)) && client_post(client, body, size, error);
    free(body);
    return ok;
}

/* Pyroscope files a whole request under one type of profile, so these go apart. */
static bool push_profile(struct client *client, struct profile *profile, struct error *error)
{
    static const enum measure_kind kinds[] = {MEASURE_CPU, MEASURE_WALL, MEASURE_ALLOCATED};
    uint32_t truncated = profile_add_marker(profile, "[truncated]");
    bool ok = (truncated || FAIL_NO_MEMORY(error)) &&
              client_set_interval(client, profile->start_unix_ns, profile->duration_ns, error);
    for (size_t i = 0; ok && i < COUNT_OF(kinds); i++) {
        struct pprof_export export = {.profile = profile,
                                      .kind = kinds[i],
                                      .style = frame_style_for(kinds[i], false, false),
                                      .limits = &limits,
                                      .truncated = location_outermost(profile, truncated)};
        while (ok && pprof_rows_left(&export))
            ok = push_part(client, &export, error);
    }
    return ok;
}

static bool push_input(struct client *client, struct error *error)
{
    static const struct selection everything;
    struct profile profile;
    /* The profiled program has first claim on the processor. */
    setpriority(PRIO_PROCESS, 0, NICENESS);
    /* Many parts to a slow server could otherwise take very long, each within its timeout. */
    signal(SIGALRM, SIG_DFL);
    alarm(LIFETIME_MARGIN_SECONDS +
          (unsigned)(LIFETIME_IN_TIMEOUTS * client->timeout_ns / NS_PER_SECOND));
    bool ok = profile_init(&profile, error) &&
              profile_load_fd(&profile, STDIN_FILENO, "the interval", &everything, error) &&
              push_profile(client, &profile, error);
    profile_free(&profile);
    return ok;
}

int main(int argc, char **argv)
{
    bool sends = argc == 4 && strcmp(argv[1], "send") == 0;
    if (!sends && (argc != 4 || strcmp(argv[1], "check") != 0)) {
        fputs("usage: push check|send URL SERVICE <PROFILE; rt-record --push runs it\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    struct client client;
    struct error error;
    bool ok =
        client_open(&client, argv[2], argv[3], &error) && (!sends || push_input(&client, &error));
    client_close(&client);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}
