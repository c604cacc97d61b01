#include "tools/record/rotation.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "formats/reader.h"
#include "recorder/file/warnings.h"
#include "tools/record/next_file.h"

/* For --push without --rotate. */
static const uint64_t usual_period_ns = 10 * NS_PER_SECOND;
static const uint64_t usual_keep = 60;

static const uint64_t last_push_patience_ns = 2 * NS_PER_SECOND;
static const uint64_t background_push_patience_ns = 60 * NS_PER_SECOND;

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
    recorder->reads_cpu_clocks = true;
    return archive_open(&rotation->archive, options->output, keep ? keep - 1 : UINT64_MAX, error) &&
           (!options->push_url || pusher_open(&rotation->pusher, options->push_url,
                                              path_basename(options->program[0]), keep, error));
}

/* 0 unless it is a profile. */
static uint64_t start_of_profile(const char *path)
{
    struct error error;
    struct reader reader;
    msgpack_object header;
    int fd = reader_open_file(path, &error);
    if (fd < 0)
        return 0;
    uint64_t start_unix_ns =
        reader_start(&reader, fd, path, &header, &error) ? object_uint(header, "start_unix_ns") : 0;
    reader_free(&reader);
    close(fd);
    return start_unix_ns;
}

static bool take_output_name(const struct next_file *next, const char *path, struct error *error)
{
    return rename(next->path, path) == 0 ||
           FAIL(error, "%s cannot take the name %s: %s", next->path, path, strerror(errno));
}

/* The last interval of the run before is the one that tells why there was a restart. */
static bool keep_earlier_interval(struct rotation *rotation, struct error *error)
{
    struct output_file *output = rotation->output;
    uint64_t start_unix_ns = start_of_profile(output->path);
    struct next_file next;
    if (!start_unix_ns || !rotation->archive.limit)
        return true;
    if (!next_file_open(&next, output, error))
        return false;
    if (!archive_add(&rotation->archive, start_unix_ns, error) ||
        !take_output_name(&next, output->path, error)) {
        output_file_abandon(&next.file);
        return false;
    }
    close(output->fd);
    *output = (struct output_file){output->path, next.file.fd, true};
    return true;
}

bool rotation_start(struct rotation *rotation, struct error *error)
{
    if (rotation->period_ns && !keep_earlier_interval(rotation, error))
        return false;
    /* Only now, since the wait for the output's lock is none of the program's time. */
    rotation->recorder->start_ns = monotonic_ns();
    rotation->due_ns = rotation->recorder->start_ns + rotation->period_ns;
    return true;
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

/* On a full disk. An empty file would fail every report that merges the intervals. */
static void unname_if_headless(struct rotation *rotation)
{
    if (!rotation->period_ns || rotation->recorder->has_header || rotation->is_nameless)
        return;
    unlink(rotation->output->path);
    rotation->is_nameless = true;
    rotation->unwritten_files++;
}

bool rotation_end_file(struct rotation *rotation, const struct outcome *outcome,
                       struct error *error)
{
    struct outcome of_this_file = *outcome;
    unname_if_headless(rotation);
    /* That figure covers the whole run; the processes' own totals are split by file. */
    if (rotation->files)
        of_this_file.program_cpu_ns = 0;
    return recorder_end_file(rotation->recorder, &of_this_file, error);
}

static void begin_next_file(struct rotation *rotation, int fd)
{
    struct recorder *recorder = rotation->recorder;
    rotation_push_file(rotation);
    rotation->is_pushed = rotation->is_nameless = false;
    rotation->files++;
    rotation->samples += recorder->writer.samples;
    rotation->lost_samples += recorder->samples_lost;
    recorder_begin_file(recorder, fd);
    rotation->output->fd = fd;
}

static void name_next_file(struct rotation *rotation, const struct next_file *next)
{
    struct error error;
    unname_if_headless(rotation);
    if (rotation->is_nameless) {
        unlink(next->path);
        return;
    }
    if (rotation->unwritten_files)
        recorder_warn(rotation->recorder,
                      "Intervals are missing before this one (%" PRIu64
                      "): there was no room on the disk.",
                      rotation->unwritten_files);
    rotation->unwritten_files = 0;
    if (!take_output_name(next, rotation->output->path, &error))
        tell(&rotation->has_told_of_files, "the output is misnamed", &error);
}

/* The next file gets its header under another name, so a reader never finds the output empty. */
static bool rotate(struct rotation *rotation, const struct outcome *outcome, struct error *error)
{
    const char *path = rotation->output->path;
    struct recorder *recorder = rotation->recorder;
    struct next_file next;
    if (!next_file_open(&next, rotation->output, error))
        return false;
    if (!rotation_end_file(rotation, outcome, error))
        tell(&rotation->has_told_of_files, path, error);
    if (!archive_add(&rotation->archive, recorder->start_unix_ns, error)) {
        output_file_abandon(&next.file);
        return false;
    }
    /* Its lock holds off other recordings for as long as it has the name. */
    int finished = rotation->output->fd;
    begin_next_file(rotation, next.file.fd);
    name_next_file(rotation, &next);
    close(finished);
    return true;
}

bool rotation_step(struct rotation *rotation, const struct outcome *outcome)
{
    struct recorder *recorder = rotation->recorder;
    struct error error;
    if (!rotation->period_ns || recorder->writer.fd < 0)
        return false;
    unname_if_headless(rotation);
    pusher_advance(&rotation->pusher);
    if (*rotation->pusher.problem.message)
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
    size_t left = pusher_wait(pusher, last_push_patience_ns);
    if (pusher->failures)
        fprintf(stderr, "rt-record: %" PRIu64 " of %" PRIu64 " intervals were not pushed: %s\n",
                pusher->failures, pusher->intervals, pusher->problem.message);
    if (left)
        fprintf(stderr,
                "rt-record: %zu of %" PRIu64 " intervals are still being pushed, in the "
                "background\n",
                left, pusher->intervals);
}

void rotation_finish_pushes(struct rotation *rotation)
{
    const struct timespec pause = timespec_of(50 * NS_PER_MS);
    uint64_t deadline_ns = monotonic_ns() + background_push_patience_ns;
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    while (pusher_advance(&rotation->pusher) && monotonic_ns() < deadline_ns)
        if (sigtimedwait(&stop, NULL, &pause) > 0)
            break;
}
