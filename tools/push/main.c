/* The private program behind `rt-record --push`: sends the profile on stdin to Pyroscope. Being
 * apart, it keeps libcurl's start-up and the network's delays out of the recorder. It prints a
 * line when it begins to retry and when it fails, and nothing otherwise. It retries for as long as
 * the recorder is there to read those. */
#include <endian.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/model/names.h"
#include "analysis/profile_load.h"
#include "base/common.h"
#include "reports/exports/pprof.h"
#include "tools/push/client.h"

enum {
    NICENESS = 10,
};

static const uint64_t first_pause_ns = 250 * NS_PER_MS;
static const uint64_t longest_pause_ns = 15 * NS_PER_SECOND;

/* Pyroscope refuses a profile that is stamped over an hour ago. This leaves room for its clock. */
static const uint64_t oldest_stamp_ns = NS_PER_SECOND * 50 * 60;
/* Its burst limit is 2 MiB before compression, with the series' labels. */
static const uint64_t largest_part_bytes = 2000000;

/* Its other defaults are 16,000 samples, a depth of 1,000 and 30 labels to a series. A part takes
 * one more sample when it is almost full, and that can bring 1,000 new names, files and module
 * paths. With the shorter texts even that fits. */
static const struct pprof_limits usual_limits = {
    .samples = 16000, .depth = 1000, .labels = 10, .text_bytes = 1024, .full_bytes = 768 << 10};
static const size_t short_text_bytes = 256;

/* Replaces the upload's body, which the caller frees. */
static bool write_part(struct pprof_export *export, struct upload *upload)
{
    uint32_t plain_bytes;
    free(upload->body);
    upload->body = NULL;
    FILE *out = open_memstream(&upload->body, &upload->size);
    if (!out)
        return false;
    bool ok = pprof_write_part(export, out) && !ferror(out);
    if (fclose(out) != 0 || !ok)
        return false;
    /* gzip ends with it. */
    memcpy(&plain_bytes, upload->body + upload->size - sizeof plain_bytes, sizeof plain_bytes);
    upload->plain_bytes = le32toh(plain_bytes);
    return true;
}

/* Advances `export` only if the part is accepted. */
static enum post_result try_part(struct client *client, struct profile *profile,
                                 struct pprof_export *export, struct error *error)
{
    profile->start_unix_ns =
        max_u64(profile->start_unix_ns, excess(clock_ns(CLOCK_REALTIME), oldest_stamp_ns));
    struct upload upload = {.start_unix_ns = profile->start_unix_ns,
                            .duration_ns = profile->duration_ns};
    struct pprof_limits limits = usual_limits;
    export->limits = &limits;
    struct pprof_export after = *export;
    bool ok = write_part(&after, &upload);
    if (ok && upload.plain_bytes > largest_part_bytes) {
        limits.text_bytes = short_text_bytes;
        after = *export;
        ok = write_part(&after, &upload);
    }
    enum post_result result =
        ok || FAIL_NO_MEMORY(error) ? client_post(client, &upload, error) : POST_REFUSED;
    if (result == POST_ACCEPTED)
        *export = after;
    export->limits = NULL;
    free(upload.body);
    return result;
}

/* Scattered, so that a fleet does not come back all at once. False when the recorder has gone. */
static bool pause_before_retry(const struct client *client, uint64_t pause_ns)
{
    struct pollfd recorder = {.fd = STDERR_FILENO};
    struct timespec pause = timespec_of(
        max_u64(pause_ns + mix_bits(monotonic_ns()) % pause_ns, client_retry_after_ns(client)));
    return ppoll(&recorder, 1, &pause, NULL) <= 0;
}

static bool push_part(struct client *client, struct profile *profile, struct pprof_export *export,
                      struct error *error)
{
    for (uint64_t pause_ns = first_pause_ns;; pause_ns = min_u64(2 * pause_ns, longest_pause_ns)) {
        enum post_result result = try_part(client, profile, export, error);
        if (result != POST_WORTH_RETRYING)
            return result == POST_ACCEPTED;
        /* A hiccup is not worth a line among the program's own. */
        if (pause_ns == 4 * first_pause_ns)
            fprintf(stderr, "%s\n", error->message);
        if (!pause_before_retry(client, pause_ns))
            return false;
    }
}

/* Pyroscope files a whole request under one type of profile, so these go apart. */
static bool push_profile(struct client *client, struct profile *profile, struct error *error)
{
    static const enum measure_kind kinds[] = {MEASURE_CPU, MEASURE_WALL, MEASURE_ALLOCATED};
    uint32_t truncated = profile_add_marker(profile, "[truncated]");
    bool ok = truncated || FAIL_NO_MEMORY(error);
    for (size_t i = 0; ok && i < COUNT_OF(kinds); i++) {
        struct pprof_export export = {.profile = profile,
                                      .kind = kinds[i],
                                      .style = frame_style_for(kinds[i], false, false),
                                      .truncated = location_outermost(profile, truncated)};
        while (ok && pprof_rows_left(&export))
            ok = push_part(client, profile, &export, error);
    }
    return ok;
}

static bool push_input(struct client *client, struct error *error)
{
    static const struct selection everything;
    struct profile profile;
    /* The profiled program has first claim on the processor. */
    setpriority(PRIO_PROCESS, 0, NICENESS);
    bool ok = profile_init(&profile, error) &&
              profile_load_fd(&profile, STDIN_FILENO, "the interval", &everything, error) &&
              (profile_name_functions(&profile, NULL) || FAIL_NO_MEMORY(error)) &&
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
