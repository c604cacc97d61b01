#include "tools/record/options.h"

#include <errno.h>
#include <string.h>

#include "base/common.h"
#include "include/rtprof.h"
#include "tools/command_line.h"

#define FIELD(name) offsetof(struct record_options, name)

static bool parse_unwinder(const struct option_row *row, const char *value, void *field,
                           struct error *error)
{
    static const char *const names[] = {[UNWINDER_CACHED] = "cached",
                                        [UNWINDER_LIBUNWIND] = "libunwind",
                                        [UNWINDER_COMPARE] = "compare"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *(uint64_t *)field = i;
        if (strcmp(value, names[i]) == 0)
            return true;
    }
    return FAIL(error, "--%s is cached, libunwind or compare, not '%s'", row->name, value);
}

static bool parse_calls(const struct option_row *row, const char *value, void *field,
                        struct error *error)
{
    static const struct {
        const char *name;
        unsigned bit;
    } kinds[] = {{"count", RTPROF_CALLS_COUNT},
                 {"trace", RTPROF_CALLS_TRACE},
                 {"cpu", RTPROF_CALLS_CPU},
                 {"memory", RTPROF_CALLS_MEMORY},
                 {"lines", RTPROF_CALLS_LINES},
                 {"memo", RTPROF_CALLS_MEMO},
                 {"no-builtins", RTPROF_CALLS_NO_BUILTINS}};
    *(uint64_t *)field |= RTPROF_CALLS_COUNT;
    for (const char *word = value; word;) {
        size_t length = strcspn(word, ",");
        size_t i = 0;
        while (i < COUNT_OF(kinds) &&
               (strlen(kinds[i].name) != length || strncmp(word, kinds[i].name, length) != 0))
            i++;
        if (i == COUNT_OF(kinds))
            return FAIL(error,
                        "--%s takes a list of trace, cpu, memory, lines, memo and no-builtins, "
                        "not '%s'",
                        row->name, value);
        *(uint64_t *)field |= kinds[i].bit;
        word = word[length] ? word + length + 1 : NULL;
    }
    return true;
}

/* By its full path, since the program may change directory before it starts another. */
static bool parse_plugin(const struct option_row *row, const char *value, void *field,
                         struct error *error)
{
    const char *path = realpath(value, NULL);
    if (!path)
        return FAIL(error, "--%s %s: %s; give the path of a shared object", row->name, value,
                    strerror(errno));
    return ARRAY_PUSH((text_list *)field, path) || FAIL_NO_MEMORY(error);
}

static bool parse_rate(const struct option_row *row, const char *value, void *field,
                       struct error *error)
{
    struct settings *settings = field;
    settings->slows_down = false;
    return parse_count_option(row, value, &settings->hz, error);
}

static const struct option_row rows[] = {
    {"output", 'o', "FILE", parse_text_option, FIELD(output), 0, 0,
     "where the profile goes (profile.msgpack)"},
    {"pid", 'p', "PID", parse_count_option, FIELD(pid), 1, INT32_MAX,
     "record a process that is already running"},
    {"quiet", 'q', NULL, parse_flag_option, FIELD(quiet), 0, 0, "no summary at the end"},
    {"keep-arguments", 0, NULL, parse_switch_option, FIELD(settings.keep_arguments), 0, 0,
     "store whole command lines, with any secrets in them"},
    {"hz", 0, "N", parse_rate, FIELD(settings), 0, MAX_HZ,
     "samples per CPU second (997, later 100); 0 is off"},
    {"alloc-interval", 0, "SIZE", parse_size_option, FIELD(settings.alloc_interval), 0, 0,
     "bytes between samples (512K); 1 is all, 0 is off"},
    {"wall", 0, NULL, parse_switch_option, FIELD(settings.wall), 0, 0,
     "also sample threads that are blocked"},
    {"heap", 0, NULL, parse_switch_option, FIELD(settings.heap), 0, 0,
     "keep a snapshot of the object graph near its peak"},
    {"malloc", 0, NULL, parse_switch_option, FIELD(settings.malloc), 0, 0,
     "also sample malloc, its relatives and C++'s new"},
    {"collect-at-exit", 0, NULL, parse_switch_option, FIELD(settings.collect_at_exit), 0, 0,
     "collect once more, so live data describes the end"},
    {"calls", 0, "[=LIST]", parse_calls, FIELD(settings.calls), 0, 0,
     "exact calls; trace,cpu,memory,lines,memo,no-builtins"},
    {"calls-skip", 0, "NAMES", parse_text_option, FIELD(skipped_calls), 0, 0,
     "leave these functions out of --calls (a,b,...)"},
    {"max-depth", 0, "N", parse_count_option, FIELD(settings.max_depth), 1, MAX_DEPTH,
     "fold or cut stacks deeper than this (1024)"},
    {"duration", 0, "T", parse_duration_option, FIELD(settings.duration_ns), 1, 0,
     "stop recording after T; the program runs on"},
    {"max-samples", 0, "N", parse_count_option, FIELD(settings.max_samples), 1, 0,
     "stop recording after N time samples"},
    {"threads", 0, "PATTERN", parse_text_option, FIELD(threads), 0, 0,
     "sample only threads whose name matches"},
    {"seed", 0, "N", parse_count_option, FIELD(settings.seed), 1, 0,
     "repeatable allocation sampling"},
    {"unwinder", 0, "NAME", parse_unwinder, FIELD(settings.unwinder), 0, 0,
     "cached (default), libunwind, or compare the two"},
    {"ring-size", 0, "SIZE", parse_size_option, FIELD(settings.ring_bytes), RING_MIN_BYTES,
     RING_MAX_BYTES, "the buffer in each process (4M)"},
    {"plugin", 0, "FILE", parse_plugin, FIELD(plugins), 0, 0, "load a host plugin"},
    {"rotate", 0, "T", parse_duration_option, FIELD(rotate_ns), 100 * NS_PER_MS, 0,
     "begin a new file every T"},
    {"keep", 0, "N", parse_count_option, FIELD(keep), 1, 0, "keep only the newest N rotated files"},
    {"push", 0, "URL", parse_text_option, FIELD(push_url), 0, 0,
     "send each interval to a Pyroscope server"},
    {"snapshot", 0, "PID", parse_count_option, FIELD(snapshot_pid), 1, INT32_MAX,
     "take a heap snapshot of a running process"},
    {"help", 'h', NULL, parse_flag_option, FIELD(help), 0, 0, "show this help"},
    {"version", 0, NULL, parse_flag_option, FIELD(version), 0, 0, "show the version"},
    {0},
};

bool record_options_parse(struct record_options *options, char **arguments, struct error *error)
{
    *options = (struct record_options){.settings = settings_default()};
    struct command_line line = {.program = "rt-record", .rows = rows, .next = arguments};
    if (!command_line_read(&line, options, error))
        return false;
    struct settings *settings = &options->settings;
    options->program = line.next;
    options->names_output = options->output != NULL;
    options->output = options->output ? options->output : "profile.msgpack";
    settings->some_threads = options->threads != NULL;
    /* Up to a power of two. */
    while (settings->ring_bytes & (settings->ring_bytes - 1))
        settings->ring_bytes += settings->ring_bytes & -settings->ring_bytes;
    if (options->help || options->version)
        return true;
    if (!!*options->program + !!options->pid + !!options->snapshot_pid > 1)
        return FAIL(error, "a program, -p PID and --snapshot PID do not go together; give one");
    if (options->snapshot_pid && (options->rotate_ns || options->push_url || settings->duration_ns))
        return FAIL(error, "--snapshot takes one moment; for a length of time use -p PID");
    if (settings->wall && !settings->hz)
        return FAIL(error, "--wall needs a rate; drop --hz 0");
    if (settings->malloc && !settings->alloc_interval)
        return FAIL(error, "--malloc needs an interval; drop --alloc-interval 0");
    if (options->keep && !options->rotate_ns && !options->push_url)
        return FAIL(error, "--keep counts rotated files; add --rotate T");
    if (strcmp(options->output, "-") == 0)
        return FAIL(error, "standard output is the program's; give -o a file");
    return *options->program || options->pid || options->snapshot_pid ||
           FAIL(error, "no program to run; try: rt-record -- PROGRAM [ARGS...], or -p PID");
}

void record_options_print_help(FILE *out)
{
    fputs("Usage: rt-record [OPTIONS] [--] PROGRAM [ARGS...]\n"
          "       rt-record [OPTIONS] -p PID\n"
          "       rt-record --snapshot PID [-o FILE]\n"
          "Records a program's time, allocations, live bytes and collections.\n\n",
          out);
    command_line_print_help(out, rows);
    fputs("\nExamples:\n"
          "  rt-record -- guile app.scm && rt-report\n"
          "  rt-record --heap --collect-at-exit -- ./app && rt-report why\n"
          "  rt-record -p 4242 --duration 30s && rt-report\n"
          "  rt-record --rotate 60s --keep 10 -- ./server\n\n"
          "rt-record becomes the program, so the exit status is the program's own; or 125\n"
          "when rt-record fails, 126 when it cannot be executed, 127 when it is not found.\n",
          out);
}
