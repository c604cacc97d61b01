#include "tools/report/options.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/queries/resymbolize.h"
#include "base/common.h"
#include "base/text.h"
#include "reports/catalogue.h"
#include "reports/exports/plain_formats.h"
#include "reports/views/live_view.h"
#include "reports/views/measure_views.h"
#include "reports/views/summary_view.h"
#include "tools/command_line.h"
#include "tools/report/conflicts.h"

#define FIELD(name) offsetof(struct command, options.name)

static bool parse_pattern(const struct option_row *row, const char *value, void *field,
                          struct error *error)
{
    (void)row;
    return pattern_compile(field, value, error);
}

static bool parse_another_pattern(const struct option_row *row, const char *value, void *field,
                                  struct error *error)
{
    pattern_list *patterns = field;
    if (!*value)
        return FAIL(error, "--%s is empty; give it a %s", row->name, row->argument);
    if (!ARRAY_PUSH(patterns, (struct pattern){0}))
        return FAIL_NO_MEMORY(error);
    return pattern_compile(&patterns->items[patterns->count - 1], value, error);
}

static bool parse_label(const struct option_row *row, const char *value, void *field,
                        struct error *error)
{
    struct selection *selection = field;
    const char *equals = strchr(value, '=');
    if (!equals || equals == value)
        return FAIL(error, "--%s takes KEY=VALUE, not '%s'", row->name, value);
    struct label label = {text_clean(value, (size_t)(equals - value)),
                          text_clean(equals + 1, strlen(equals + 1))};
    return (label.key && label.value && ARRAY_PUSH(&selection->labels, label)) ||
           FAIL_NO_MEMORY(error);
}

static bool parse_moment(const struct option_row *row, const char *value, void *field,
                         struct error *error)
{
    *(bool *)field = strcmp(value, "peak") == 0;
    return *(bool *)field || strcmp(value, "end") == 0 ||
           FAIL(error, "--%s is peak or end, not '%s'", row->name, value);
}

static bool parse_rules(const struct option_row *row, const char *value, void *field,
                        struct error *error)
{
    (void)row;
    return growth_rules_parse(field, value, error);
}

static const struct option_row rows[] = {
    {"format", 0, "NAME", parse_text_option, FIELD(format), 0, 0,
     "one of the formats below (text)"},
    {"output", 'o', "FILE", parse_text_option, FIELD(output), 0, 0,
     "write here; the extension implies the format"},
    {"tree", 0, NULL, parse_flag_option, FIELD(tree), 0, 0,
     "a call tree instead of the flat table"},
    {"top", 0, "N", parse_count_option, FIELD(top), 1, 0, "show N rows"},
    {"callers", 0, "PATTERN", parse_pattern, FIELD(callers), 0, 0,
     "who calls the matching functions"},
    {"focus", 0, "PATTERN", parse_pattern, FIELD(selection.focus), 0, 0,
     "only stacks with a matching function"},
    {"ignore", 0, "PATTERN", parse_pattern, FIELD(selection.ignore), 0, 0,
     "no stacks with a matching function"},
    {"hide", 0, "PATTERN", parse_another_pattern, FIELD(selection.hide), 0, 0,
     "drop matching frames, but keep their samples"},
    {"own", 0, "PATTERN", parse_another_pattern, FIELD(selection.own), 0, 0,
     "your own code, by function, source or module"},
    {"thread", 0, "PATTERN", parse_pattern, FIELD(selection.thread), 0, 0,
     "only these threads, by name or id"},
    {"process", 0, "PATTERN", parse_pattern, FIELD(selection.process), 0, 0,
     "only these processes, by command or id"},
    {"label", 0, "KEY=VALUE", parse_label, FIELD(selection), 0, 0, "only samples with this label"},
    {"type", 0, "PATTERN", parse_pattern, FIELD(selection.type), 0, 0,
     "only objects of these types"},
    {"from", 0, "T", parse_duration_option, FIELD(selection.from_ns), 0, 0,
     "only samples from T after the start"},
    {"to", 0, "T", parse_duration_option, FIELD(selection.to_ns), 1, 0, "only samples before T"},
    {"by", 0, "KEY", parse_text_option, FIELD(group_by), 0, 0,
     "group by thread, process, cpu, file or a label's key"},
    {"at", 0, "peak", parse_moment, FIELD(selection.at_peak), 0, 0,
     "live data at its peak, not at the end"},
    {"malloc", 0, NULL, parse_flag_option, FIELD(malloc), 0, 0,
     "alloc and live: malloc's blocks, not the collector's"},
    {"native", 0, NULL, parse_flag_option, FIELD(native), 0, 0,
     "show the runtime's own frames too"},
    {"collapse", 0, NULL, parse_flag_option, FIELD(collapse), 0, 0,
     "show a recursion or a cycle once"},
    {"follow", 0, NULL, parse_flag_option, FIELD(follow), 0, 0,
     "refresh while the file is being written"},
    {"base", 0, "OLD", parse_text_option, FIELD(base), 0, 0,
     "compare with an older profile, or the `first` snapshot"},
    {"fail-if", 0, "RULE", parse_rules, offsetof(struct command, rules), 0, 0,
     "with --base, exit 1 on growth such as alloc+5%"},
    {"debug-dir", 0, "DIR", parse_text_option, FIELD(debug_directory), 0, 0,
     "name stripped code from debug files in DIR"},
    {"source", 0, NULL, parse_flag_option, FIELD(embeds_source), 0, 0,
     "put the text of costly lines in the html page"},
    {"source-dir", 0, "DIR", parse_text_option, FIELD(source_directory), 0, 0,
     "look for source files in DIR too"},
    {"help", 'h', NULL, parse_flag_option, FIELD(help), 0, 0, "show this help"},
    {"version", 0, NULL, parse_flag_option, FIELD(version), 0, 0, "show the version"},
    {0},
};

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool refuse_view(const char *word, struct error *error)
{
    struct suggestion suggestion = {.typed = word};
    for (size_t i = 0; i < view_count; i++)
        suggestion_consider(&suggestion, views[i]->name);
    if (suggestion.best)
        return FAIL(error, "no view or file is named '%s'; did you mean %s?", word,
                    suggestion.best);
    return FAIL(error, "no view or file is named '%s'; see rt-report --help", word);
}

static bool take_operand(struct report_options *options, const char *word, struct error *error)
{
    bool is_first = !options->view && !options->files.count;
    if (!options->view && view_named(word) && (is_first || !is_file(word))) {
        options->view = view_named(word);
        return true;
    }
    if (is_first && !strpbrk(word, "./") && access(word, F_OK) != 0)
        return refuse_view(word, error);
    return ARRAY_PUSH(&options->files, word) || FAIL_NO_MEMORY(error);
}

/* A profile begins with a byte that is no ASCII character. */
static bool is_text_file(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    unsigned char first;
    bool is_text = fd >= 0 && read(fd, &first, 1) == 1 && isascii(first);
    if (fd >= 0)
        close(fd);
    return is_text;
}

/* A pattern may happen to name a program, or for `lines` a source file. */
static bool may_be_profile(const char *word, const struct view *view)
{
    if (ends_with(word, ".msgpack") || ends_with(word, ".msgpack.gz"))
        return true;
    return is_file(word) && access(word, X_OK) != 0 &&
           !(view == view_named("lines") && is_text_file(word));
}

static void take_pattern(struct report_options *options)
{
    path_list *files = &options->files;
    if (!options->view->takes_pattern || !files->count ||
        may_be_profile(files->items[0], options->view))
        return;
    options->pattern = files->items[0];
    memmove(files->items, files->items + 1, --files->count * sizeof *files->items);
}

static bool find_newest_profile(struct report_options *options, struct error *error)
{
    static const char *const names[] = {"profile.msgpack", "samples.msgpack",
                                        "allocations.msgpack"};
    const char *newest = NULL;
    struct timespec newest_time = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct stat status;
        if (stat(names[i], &status) != 0)
            continue;
        int order = COMPARE(status.st_mtim.tv_sec, newest_time.tv_sec);
        if (!newest || (order ? order > 0 : status.st_mtim.tv_nsec > newest_time.tv_nsec)) {
            newest = names[i];
            newest_time = status.st_mtim;
        }
    }
    if (!newest)
        return FAIL(error, "no profile here; name a file, or record one: rt-record -- PROGRAM");
    return ARRAY_PUSH(&options->files, newest) || FAIL_NO_MEMORY(error);
}

static bool choose_exporter(struct report_options *options, struct error *error)
{
    if (!options->format) {
        options->exporter = options->output ? exporter_for_path(options->output) : NULL;
        options->exporter = options->exporter ? options->exporter : &text_exporter;
        return true;
    }
    options->exporter = exporter_named(options->format);
    if (options->exporter)
        return true;
    struct suggestion suggestion = {.typed = options->format};
    for (size_t i = 0; i < exporter_count; i++)
        suggestion_consider(&suggestion, exporters[i]->name);
    if (suggestion.best)
        return FAIL(error, "unknown format '%s'; did you mean %s?", options->format,
                    suggestion.best);
    return FAIL(error, "unknown format '%s'; see rt-report --help", options->format);
}

/* Layouts that the first screen does not have. */
static bool needs_stacks(const struct report_options *options)
{
    return options->tree || options->callers.text ||
           (options->group_by && writes_table(options) && !options->base);
}

static const struct view *default_view(const struct report_options *options)
{
    if (options->selection.type.text)
        return view_named(needs_stacks(options) || !writes_table(options) ? "alloc" : "types");
    return needs_stacks(options) ? view_named("cpu") : &summary_view;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* A profile does not differ from itself, but its snapshots do. */
static void choose_base(struct report_options *options)
{
    const char *base = options->base;
    options->since_first =
        base && options->view->compares_snapshots &&
        (is_file(base) ? options->files.count == 1 && is_same_file(base, options->files.items[0])
                       : strcmp(base, "first") == 0);
    options->base = options->since_first ? NULL : base;
    options->selection.keeps_first_snapshot =
        options->since_first || (!base && options->exporter == exporter_named("html"));
}

static bool complete(struct command *command, struct error *error)
{
    struct report_options *options = &command->options;
    struct selection *selection = &options->selection;
    if (!choose_exporter(options, error))
        return false;
    if (options->malloc && (!options->view || options->view == view_named("alloc")))
        options->view = &malloc_view;
    else if (options->malloc && options->view == &live_view)
        options->view = &malloc_live_view;
    if (!options->view)
        options->view = default_view(options);
    take_pattern(options);
    if (!refuse_conflicts(command, error))
        return false;
    selection->keep_events = options->view->needs_events || options->exporter->needs_events;
    selection->keep_cpu =
        selection->keep_events || (options->group_by && strcmp(options->group_by, "cpu") == 0);
    selection->wanted_parts = options->view->wanted_parts | options->exporter->wanted_parts;
    selection->rename = resymbolize_location;
    selection->renamer = (void *)options->debug_directory;
    if (!options->files.count && !find_newest_profile(options, error))
        return false;
    choose_base(options);
    return !options->since_first || !command->rules.count ||
           FAIL(error,
                "--fail-if compares two profiles, not two snapshots; give --base another file");
}

bool command_parse(struct command *command, char **arguments, struct error *error)
{
    struct report_options *options = &command->options;
    struct command_line line = {.program = "rt-report", .rows = rows, .next = arguments};
    *command = (struct command){0};
    while (command_line_read(&line, command, error)) {
        if (!*line.next)
            return options->help || options->version || complete(command, error);
        if (!take_operand(options, *line.next++, error))
            break;
    }
    return false;
}

void command_print_help(FILE *out)
{
    fputs("Usage: rt-report [VIEW] [OPTIONS] [FILE...]\n"
          "Reports on profiles. Several files merge; with none, the newest of\n"
          "profile.msgpack, samples.msgpack and allocations.msgpack is opened.\n\nViews:\n",
          out);
    for (size_t i = 0; i < view_count; i++)
        fprintf(out, "  %-9s %s\n", views[i]->name, views[i]->help);
    fputs("\nOptions:\n", out);
    command_line_print_help(out, rows);
    fputs("\nFormats:", out);
    for (size_t i = 0; i < exporter_count; i++)
        fprintf(out, " %s", exporters[i]->name);
    fputs("\nA PATTERN is a substring, or a regular expression after 're:'.\n\n"
          "Examples:\n"
          "  rt-report alloc --top 10\n"
          "  rt-report cpu --tree --focus parse\n"
          "  rt-report alloc --callers make_node\n"
          "  rt-report live --follow\n"
          "  rt-report why --type Order --base first\n"
          "  rt-report -o report.html\n"
          "  rt-report --base old.msgpack --fail-if alloc+5% new.msgpack\n\n"
          "Exit status: 0 report written, 1 --fail-if tripped, 2 bad usage or input,\n"
          "such as a --fail-if on a run that failed or was cut short.\n",
          out);
}
