#include "recorder/session.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/common.h"
#include "base/output_file.h"
#include "recorder/clocks/wishes.h"
#include "recorder/code/registered_code.h"
#include "recorder/features/calls.h"
#include "recorder/features/gc_warnings.h"
#include "recorder/features/line_counts.h"
#include "recorder/features/snapshots.h"
#include "recorder/features/symbol_lookup.h"
#include "recorder/file/warnings.h"
#include "recorder/image/extension.h"
#include "recorder/image/held_samples.h"
#include "recorder/image/lifetime.h"
#include "recorder/image/mappings.h"
#include "recorder/image/messages.h"
#include "recorder/image/totals.h"

static const struct recorder_extension *const extension_table[RECORDER_EXTENSIONS] = {
    [RECORDS_CLOCKS] = &clock_recorder,   [RECORDS_HEAP] = &heap_recorder,
    [RECORDS_PLUGINS] = &plugin_recorder, [RECORDS_CALLS] = &calls_recorder,
    [RECORDS_LINES] = &lines_recorder,    [RECORDS_GC_WARNINGS] = &gc_warning_recorder,
    [RECORDS_SYMBOLS] = &symbol_recorder,
};

void recorder_init(struct recorder *recorder, const struct settings *settings, const char *command)
{
    *recorder = (struct recorder){.settings = *settings,
                                  .command = command,
                                  .extension_table = extension_table,
                                  .rings_lock = PTHREAD_MUTEX_INITIALIZER,
                                  .start_ns = monotonic_ns()};
    recorder->catalog.writer = &recorder->writer;
    writer_init(&recorder->writer, -1, recorder->start_ns);
}

void recorder_free(struct recorder *recorder)
{
    while (recorder->images.count)
        image_close(recorder->images.items[0]);
    CALL_EXTENSIONS(recorder, on_free, recorder);
    object_files_free(recorder);
    ARRAY_FREE(&recorder->images);
    ARRAY_FREE(&recorder->latest_batch);
    ARRAY_FREE(&recorder->carried_places);
    intern_table_free(&recorder->label_sets);
    map_free(&recorder->warnings_written);
    pattern_free(&recorder->thread_pattern);
    catalog_free(&recorder->catalog);
    writer_free(&recorder->writer);
}

static void write_header(struct recorder *recorder)
{
    struct writer *writer = &recorder->writer;
    size_t setting_count = 0;
    while (setting_fields[setting_count].name)
        setting_count++;
    write_map(writer, 7);
    write_text(writer, "magic");
    write_text(writer, FORMAT_MAGIC);
    write_entry(writer, "version", FORMAT_VERSION);
    write_text(writer, "writer");
    write_text(writer, PACKAGE_STRING);
    write_entry(writer, "start_unix_ns", recorder->start_unix_ns);
    write_text(writer, "command");
    write_text(writer, recorder->command);
    write_entry(writer, "caps_live", true);
    write_text(writer, "settings");
    write_map(writer, setting_count);
    for (const struct setting_field *field = setting_fields; field->name; field++)
        write_entry(writer, field->name, *setting_at(&recorder->settings, field));
}

/* A pipe or a device has no length, and that is fine. */
static void cut_file_here(const struct writer *writer)
{
    (void)!ftruncate(writer->fd, (off_t)writer->flushed_bytes);
}

void recorder_begin_file(struct recorder *recorder, int fd)
{
    uint64_t start_ns = recorder->writer.fd < 0 ? recorder->start_ns : monotonic_ns();
    writer_free(&recorder->writer);
    writer_init(&recorder->writer, fd, start_ns);
    cut_file_here(&recorder->writer);
    recorder->start_unix_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - start_ns);
    write_header(recorder);
    recorder->has_header = writer_flush(&recorder->writer);
    recorder->last_object_id = recorder->last_block_id = recorder->samples_accepted =
        recorder->samples_lost = 0;
    recorder->naming_ns = 0;
    recorder->write_failure = 0;
    map_free(&recorder->warnings_written);
    catalog_stacks old_stacks = catalog_begin_file(&recorder->catalog);
    if (recorder->settings.attached)
        recorder_warn(recorder, "The process was already running: older objects have no allocating "
                                "site, and only a snapshot (rt-record --snapshot PID) has them.");
    ARRAY_EACH(image, &recorder->images)
        image_begin_file(*image, &old_stacks);
    ARRAY_FREE(&old_stacks);
    writer_flush(&recorder->writer);
}

double recorder_drain(struct recorder *recorder)
{
    double fullest = 0;
    ARRAY_EACH(image, &recorder->images) {
        double filled = (double)image_drain(*image, false) / (double)(*image)->reader.ring.capacity;
        fullest = filled > fullest ? filled : fullest;
    }
    uint64_t duration_ns = recorder->is_attaching ? 0 : recorder->settings.duration_ns;
    if (duration_ns && monotonic_ns() - recorder->start_ns >= duration_ns)
        recorder->has_reached_limit = true;
    ARRAY_EACH(image, &recorder->images)
        if (recorder->has_reached_limit)
            (*image)->reader.ring.header->wants_no_more = true;
    return fullest;
}

static void write_all_totals(struct recorder *recorder)
{
    ARRAY_EACH(image, &recorder->images)
        image_write_totals(*image, false);
}

void recorder_flush(struct recorder *recorder)
{
    CALL_EXTENSIONS(recorder, on_flush, recorder);
    write_all_totals(recorder);
    writer_flush(&recorder->writer);
}

static void write_end(struct recorder *recorder, struct writer *writer,
                      const struct outcome *outcome)
{
    uint64_t attempted = recorder->samples_accepted + recorder->samples_lost;
    const struct {
        const char *name;
        uint64_t value;
    } entries[] = {
        {"complete", outcome->is_complete && !recorder->write_failure},
        {"has_status", outcome->has_status},
        {"exit_status", (uint64_t)outcome->exit_status},
        {"signal", (uint64_t)outcome->signal},
        {"attempted_records", attempted},
        {"lost_records", attempted - writer->samples},
        {"write_errno", (uint64_t)recorder->write_failure},
        {"reached_limit", recorder->has_reached_limit},
        {"program_cpu_ns", outcome->program_cpu_ns},
        {"recorder_cpu_ns", clock_ns(CLOCK_PROCESS_CPUTIME_ID)},
        {"naming_cpu_ns", recorder->naming_ns},
    };
    write_timed_record(writer, RECORD_END, 1, monotonic_ns());
    write_map(writer, COUNT_OF(entries));
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        write_entry(writer, entries[i].name, entries[i].value);
    writer_flush(writer);
}

static void warn_of_missed_processes(struct recorder *recorder)
{
    if (recorder->processes_missed)
        recorder_warn(recorder,
                      "Processes are missing (at least %" PRIu64
                      "): the recorder could not take their rings. "
                      "Raise `ulimit -n` or `ulimit -v`.",
                      recorder->processes_missed);
    recorder->processes_missed = 0;
}

bool recorder_end_file(struct recorder *recorder, const struct outcome *outcome,
                       struct error *error)
{
    struct writer *writer = &recorder->writer;
    recorder_drain(recorder);
    CALL_EXTENSIONS(recorder, on_file_end, recorder);
    ARRAY_EACH(image, &recorder->images)
        held_samples_release(*image);
    warn_of_missed_processes(recorder);
    write_all_totals(recorder);
    write_end(recorder, writer, outcome);
    if (!writer->failure)
        return true;
    if (!recorder->write_failure) {
        recorder->write_failure = writer->failure;
        if (writer_step_back(writer)) {
            write_end(recorder, writer, outcome);
            cut_file_here(writer);
        }
        /* Definitions are missing now, so nothing more may follow. */
        writer->failure = recorder->write_failure;
    }
    return FAIL(error, "the profile is incomplete: %s; make room, or write it elsewhere",
                strerror(recorder->write_failure));
}

/* Only the copy gets an end. The recorder's descriptor is for writing, so the file is opened anew.
 */
bool recorder_copy_file(struct recorder *recorder, int fd, struct error *error)
{
    const struct writer *original = &recorder->writer;
    struct writer copy;
    char path[32];
    recorder_drain(recorder);
    recorder_flush(recorder);
    snprintf(path, sizeof path, "/proc/self/fd/%d", original->fd);
    int source = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    writer_init(&copy, fd, original->start_ns);
    copy.samples = original->samples;
    copy.time_us = original->time_us;
    copy.failure = source < 0 ? errno : original->failure;
    cut_file_here(&copy);
    if (!copy.failure)
        copy.failure = file_copy_start(fd, source, original->flushed_bytes);
    write_end(recorder, &copy, &(struct outcome){.is_complete = true});
    writer_free(&copy);
    if (source >= 0)
        close(source);
    return !copy.failure ||
           FAIL(error,
                "its own profile has the snapshot, but could not be copied: %s; read that one",
                strerror(copy.failure));
}
