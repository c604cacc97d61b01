#include "tools/record/rotation.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "recorder/file/warnings.h"

/* For --push without --rotate. */
static const uint64_t usual_period_ns = 10 * NS_PER_SECOND;
static const uint64_t usual_keep = 60;

static const uint64_t last_push_patience_ns = 2 * NS_PER_SECOND;

bool rotation_open(struct rotation *rotation, const struct record_options *options,
                   struct recorder *recorder, struct output_file *output, struct error *error)
{
    *rotation = (struct rotation){.recorder = recorder, .output = output};
    if (!options->rotate_ns && !options->push_url)
        return true;
    struct stat status;
    if (lstat(options->output, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, "rotation renames %s, which is not a plain file; give -o one",
                    options->output);
    uint64_t keep = options->keep || options->rotate_ns ? options->keep : usual_keep;
    rotation->period_ns =
        options->rotate_ns ? min_u64(options->rotate_ns, INT64_MAX) : usual_period_ns;
    rotation->due_ns = recorder->start_ns + rotation->period_ns;
    recorder->reads_cpu_clocks = true;
    return archive_open(&rotation->archive, options->output, keep ? keep - 1 : UINT64_MAX, error) &&
           (!options->push_url || pusher_open(&rotation->pusher, options->push_url,
                                              path_basename(options->program[0]), error));
}

/* Once for each kind of trouble, since stderr is the program's; and only when the write cannot
 * block, since the rings must be drained. */
static void tell(bool *has_told, const char *what, const struct error *why)
{
    struct pollfd errors = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (*has_told || poll(&errors, 1, 0) != 1)
        return;
    *has_told = true;
    fprintf(stderr, "rt-record: %s: %s\n", what, why->message);
}

void rotation_push_file(struct rotation *rotation)
{
    if (!rotation->is_pushed)
        pusher_send(&rotation->pusher, rotation->output->fd);
    rotation->is_pushed = true;
}

bool rotation_end_file(struct rotation *rotation, const struct outcome *outcome,
                       struct error *error)
{
    struct outcome of_this_file = *outcome;
    /* That figure covers the whole run; the processes' own totals are split by file. */
    if (rotation->files)
        of_this_file.program_cpu_ns = 0;
    return recorder_end_file(rotation->recorder, &of_this_file, error);
}

static void begin_next_file(struct rotation *rotation, int fd)
{
    struct recorder *recorder = rotation->recorder;
    rotation_push_file(rotation);
    rotation->is_pushed = false;
    rotation->files++;
    rotation->samples += recorder->writer.samples;
    rotation->lost_samples += recorder->samples_lost;
    recorder_begin_file(recorder, fd);
    close(rotation->output->fd);
    rotation->output->fd = fd;
}

/* The next file gets its header under another name, so a reader never finds the output empty. */
static bool rotate(struct rotation *rotation, const struct outcome *outcome, struct error *error)
{
    const char *path = rotation->output->path;
    char next_path[PATH_MAX + sizeof NEXT_FILE_SUFFIX];
    snprintf(next_path, sizeof next_path, "%s" NEXT_FILE_SUFFIX, path);
    struct output_file next;
    if (!output_file_open(&next, next_path, error))
        return false;
    if (!rotation_end_file(rotation, outcome, error))
        tell(&rotation->has_told_of_files, path, error);
    uint64_t age_ns = monotonic_ns() - rotation->recorder->writer.start_ns;
    if (!archive_add(&rotation->archive, clock_ns(CLOCK_REALTIME) - age_ns, error)) {
        output_file_abandon(&next);
        return false;
    }
    begin_next_file(rotation, next.fd);
    if (rename(next_path, path) != 0) {
        error_format(error, "cannot take the name %s: %s", path, strerror(errno));
        tell(&rotation->has_told_of_files, next_path, error);
    }
    return true;
}

bool rotation_step(struct rotation *rotation, const struct outcome *outcome)
{
    struct recorder *recorder = rotation->recorder;
    struct error error;
    if (!rotation->period_ns || recorder->writer.fd < 0)
        return false;
    pusher_collect(&rotation->pusher);
    if (rotation->pusher.failures)
        tell(&rotation->has_told_of_pushes, "a push failed", &rotation->pusher.problem);
    /* Empty files would only push out those that hold the recording. */
    if (recorder->has_reached_limit) {
        if (!rotation->is_pushed && !rotation_end_file(rotation, outcome, &error))
            tell(&rotation->has_told_of_files, rotation->output->path, &error);
        rotation_push_file(rotation);
        return false;
    }
    uint64_t now_ns = monotonic_ns();
    if (!recorder->images.count || now_ns < rotation->due_ns)
        return false;
    /* Keeps the beat, except after a stall. */
    rotation->due_ns += rotation->period_ns;
    if (rotation->due_ns < now_ns + rotation->period_ns / 2)
        rotation->due_ns = now_ns + rotation->period_ns;
    if (rotate(rotation, outcome, &error))
        return true;
    tell(&rotation->has_told_of_files, "the file grows on, unrotated", &error);
    recorder_warn(recorder, "This file spans several intervals: %s.", error.message);
    return false;
}

void rotation_settle_pushes(struct rotation *rotation)
{
    struct pusher *pusher = &rotation->pusher;
    size_t running = pusher_wait(pusher, last_push_patience_ns);
    if (pusher->failures)
        fprintf(stderr, "rt-record: %" PRIu64 " of %" PRIu64 " intervals were not pushed: %s\n",
                pusher->failures, pusher->intervals, pusher->problem.message);
    if (running)
        fprintf(stderr,
                "rt-record: %zu of %" PRIu64 " intervals are still being pushed, in the "
                "background\n",
                running, pusher->intervals);
}
