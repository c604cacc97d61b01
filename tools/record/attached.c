#include "tools/record/attached.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arguments.h"
#include "base/common.h"
#include "recorder/image/lifetime.h"
#include "tools/attach/entry.h"
#include "tools/attach/recorded.h"
#include "tools/attach/signal_stacks.h"
#include "tools/attach/sockets.h"
#include "tools/record/environment.h"
#include "tools/record/messages.h"

/* At an exit or an exec the kernel ends the agent's thread first, then the others, and then frees
 * the memory. */
static const uint64_t threads_patience_ns = NS_PER_SECOND;
static const uint64_t ending_patience_ns = 60 * NS_PER_SECOND;

bool attached_load_cargo(struct cargo *cargo, const struct record_options *options,
                         struct error *error)
{
    char agent[PATH_MAX];
    *cargo = (struct cargo){0};
    bool ok = find_in_libdir(VISIT_AGENT_FILE, agent, error) && cargo_load(cargo, agent, error);
    ARRAY_EACH(plugin, &options->plugins)
        ok = ok && cargo_add(cargo, *plugin, CARRIED_USER_PLUGIN, error);
    cargo->order.takes_snapshot = options->snapshot_pid != 0;
    return ok;
}

static bool write_order(struct visit_order *order, const struct attached *attached,
                        struct error *error)
{
    const struct record_options *options = &attached->options;
    memcpy(order->recorder, attached->socket_name, sizeof order->recorder);
    settings_format(&options->settings, order->settings);
    return snprintf(order->skipped_calls, sizeof order->skipped_calls, "%s",
                    options->skipped_calls ? options->skipped_calls : "") <
               (int)sizeof order->skipped_calls ||
           FAIL(error, "the list of --calls-skip is too long; give fewer names");
}

static bool open_recorder(struct attached *attached, struct error *error)
{
    const struct record_options *options = &attached->options;
    const struct target *target = &attached->visit.target;
    arguments_describe_process(target->pid, options->settings.keep_arguments, attached->command,
                               sizeof attached->command);
    recorder_init(&attached->recorder, &options->settings, attached->command);
    attached->server =
        (struct server){.recorder = &attached->recorder,
                        .listener = sockets_listen(target, attached->socket_name, error),
                        .program = target->pid};
    attached->visit.server = &attached->server;
    return attached->server.listener >= 0 &&
           pattern_compile(&attached->recorder.thread_pattern, options->threads, error) &&
           rotation_open(&attached->rotation, options, &attached->recorder, &attached->output,
                         error) &&
           program_open(&attached->program, target->pid, error) &&
           output_file_open(&attached->output, options->output, error);
}

static void move_to_output(struct attached *attached)
{
    struct writer *writer = &attached->recorder.writer;
    server_catch_up(&attached->server);
    writer_flush(writer);
    (void)!ftruncate(attached->output.fd, 0);
    if (!writer->failure)
        writer->failure = file_copy_start(attached->output.fd, writer->fd, writer->flushed_bytes);
    writer->fd = attached->output.fd;
}

/* The file begins in memory, so that an earlier one is not lost if the agent then refuses. */
static bool enter(struct attached *attached, struct error *error)
{
    struct cargo cargo = {0};
    attached->recorder.is_attaching = true;
    int beginning = attached->server.first_output = memfd_create("profile", MFD_CLOEXEC);
    bool ok = (beginning >= 0 || FAIL_NO_MEMORY(error)) &&
              attached_load_cargo(&cargo, &attached->options, error) &&
              write_order(&cargo.order, attached, error) &&
              visit_begin(&attached->visit, &cargo, error) &&
              signal_stacks_install(&attached->visit, error);
    cargo_free(&cargo);
    attached->recorder.is_attaching = false;
    if (ok) {
        move_to_output(attached);
        close(beginning);
    }
    return ok;
}

bool attached_begin(struct attached *attached, struct error *error)
{
    struct visit *visit = &attached->visit;
    struct recorded recorded;
    visit->link = -1;
    attached->options.settings.attached = true;
    if (!entry_survey(&visit->target, &visit->layout, error))
        return false;
    if (recorded_find(&visit->target, &recorded))
        return FAIL(error,
                    "it is being recorded already; read that profile, or end that recording");
    if (attached->options.settings.hz && target_reads_signal(&visit->target, CLOCK_SIGNAL))
        return FAIL(error, "it would read our clock's SIGURG from its signalfd; add --hz 0, or "
                           "start the program under rt-record");
    server_prepare_process();
    if (!open_recorder(attached, error))
        return false;
    if (rotation_start(&attached->rotation, error) && enter(attached, error))
        return true;
    visit_end(visit);
    output_file_abandon(&attached->output);
    return false;
}

static void note_ending(struct attached *attached, bool has_left_unasked, struct outcome *outcome)
{
    struct target *target = &attached->visit.target;
    struct error error;
    for (uint64_t start_ns = monotonic_ns(); target_is_same_program(target); usleep(1000))
        if (!has_left_unasked || monotonic_ns() - start_ns > threads_patience_ns)
            return;
    for (uint64_t start_ns = monotonic_ns();
         !program_has_ended(&attached->program) && monotonic_ns() - start_ns < ending_patience_ns;
         usleep(1000))
        if (target_open(target, &error) && target_is_same_program(target))
            break;
    if (program_has_ended(&attached->program))
        program_read_status(&attached->program, outcome);
    else
        messages_tell("the process became another program, so the recording ends; attach again");
}

bool attached_end(struct attached *attached, struct error *error)
{
    struct outcome outcome = {.is_complete = true};
    bool has_left_unasked = poll(&(struct pollfd){attached->visit.link, POLLIN, 0}, 1, 0) > 0;
    if (!visit_end(&attached->visit))
        messages_tell("the process does not answer; the agent leaves by itself when it runs again");
    server_catch_up(&attached->server);
    note_ending(attached, has_left_unasked, &outcome);
    while (attached->recorder.images.count)
        image_close(attached->recorder.images.items[0]);
    close(attached->server.listener);
    return rotation_end_file(&attached->rotation, &outcome, error);
}

/* One that the caller has us ignore, as nohup does, stays ignored. A shell does that to Ctrl-C's in
 * every background job, where it can only come from `kill`. */
static sigset_t stopping_signals(void)
{
    sigset_t signals;
    struct sigaction hangup;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

static void record_until_told(struct attached *attached, const sigset_t *signals)
{
    while (!server_step(&attached->server, attached->visit.link) &&
           !attached->recorder.has_reached_limit &&
           sigtimedwait(signals, NULL, &(struct timespec){0}) < 0)
        rotation_step(&attached->rotation, &(struct outcome){.is_complete = true});
}

bool record_running_process(const struct record_options *options, struct error *error)
{
    static struct attached attached;
    const sigset_t signals = stopping_signals();
    struct error cause;
    attached.options = *options;
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (!target_find(&attached.visit.target, (pid_t)options->pid, &cause) ||
        !attached_begin(&attached, &cause))
        return FAIL(error, "cannot attach to process %d: %s", (pid_t)options->pid, cause.message);
    if (!options->quiet)
        fprintf(stderr,
                "rt-record: recording process %d; Ctrl-C ends the recording, and the "
                "process runs on\n",
                attached.visit.target.pid);
    record_until_told(&attached, &signals);
    if (!attached_end(&attached, error))
        return false;
    messages_tell_gaps(&attached.rotation, true);
    if (!options->quiet)
        messages_tell_result(&attached.rotation);
    rotation_push_file(&attached.rotation);
    rotation_settle_pushes(&attached.rotation);
    rotation_finish_pushes(&attached.rotation);
    return true;
}
