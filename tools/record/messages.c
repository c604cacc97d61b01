#include "tools/record/messages.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "include/rtprof.h"
#include "tools/record/detach.h"

static const uint64_t look_ns = 20 * NS_PER_MS;
/* Many programs close stderr just before they exit, and should still get the closing line. */
static const uint64_t grace_ns = 100 * NS_PER_MS;

void messages_open(struct messages *messages)
{
    struct stat status;
    *messages = (struct messages){.is_pipe = fstat(STDERR_FILENO, &status) == 0 &&
                                             (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)),
                                  .number = STDERR_FILENO};
}

void messages_follow(struct messages *messages, const struct program *program)
{
    uint64_t now_ns = monotonic_ns();
    if (!messages->is_pipe || now_ns < messages->next_look_ns)
        return;
    messages->next_look_ns = now_ns + look_ns;
    if (program_shares(program, STDERR_FILENO, &messages->number))
        messages->missed_since_ns = 0;
    else if (!messages->missed_since_ns)
        messages->missed_since_ns = now_ns;
    else if (now_ns - messages->missed_since_ns >= grace_ns)
        messages_close(messages);
}

void messages_close(struct messages *messages)
{
    detach_descriptor(STDERR_FILENO);
    messages->is_pipe = false;
}

void messages_tell(const char *text)
{
    fprintf(stderr, "rt-record: %s\n", text);
}

void messages_tell_gaps(const struct rotation *rotation, bool saw_end)
{
    const struct recorder *recorder = rotation->recorder;
    uint64_t lost = rotation->lost_samples + recorder->samples_lost;
    if (saw_end && !recorder->has_seen_collector)
        messages_tell("no usable libgc was found, so only time was sampled");
    if (lost)
        fprintf(stderr, "rt-record: %" PRIu64 " records were lost; raise --ring-size\n", lost);
    uint64_t calls = recorder->settings.calls;
    /* A daemon may have yet to make its first call. */
    if (saw_end && calls && !(calls & RTPROF_CALLS_LINES) && !recorder->has_seen_calls &&
        !recorder->images.count)
        messages_tell("no calls were counted; build C and C++ with -finstrument-functions");
}

void messages_tell_result(const struct rotation *rotation)
{
    const struct recorder *recorder = rotation->recorder;
    char intervals[48] = "";
    if (rotation->files)
        snprintf(intervals, sizeof intervals, " in %" PRIu64 " intervals", rotation->files + 1);
    fprintf(stderr, "rt-record: wrote %" PRIu64 " records%s%s; next: rt-report %s\n",
            rotation->samples + recorder->writer.samples, intervals,
            recorder->images.count ? ", and records on while daemons remain" : "",
            rotation->output->path);
}
