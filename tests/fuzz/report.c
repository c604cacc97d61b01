/* The reader, with every view and every exporter. Three bytes choose the view, the format and some
 * options, and the rest is the file. */
#include <string.h>

#include "base/common.h"
#include "reports/catalogue.h"
#include "reports/render.h"
#include "tests/fuzz/fuzz.h"
#include "tools/report/gate.h"
#include "tools/report/inputs.h"
#include "tools/report/options.h"

enum {
    CHOICE_BYTES = 3,
    MAX_OPTIONS = 4,
};

/* "@" is the file once more. */
static const char *const variants[][MAX_OPTIONS] = {
    {NULL},
    {"@"},
    {"--tree"},
    {"--callers", "a"},
    {"--native", "--collapse", "--top", "2"},
    {"--focus", "e", "--ignore", "GC_"},
    {"--from", "1ms", "--to", "20ms"},
    {"--thread", "e", "--label", "type=pair"},
    {"--hide", "a", "--own", "e"},
    {"--at", "peak"},
    {"--by", "thread"},
    {"--by", "cpu"},
    {"--by", "type"},
    {"--type", "a"},
    {"--base", "first"},
    {"--base", "@"},
    {"--base", "@", "--fail-if", "alloc+5%"},
    {"e", "@"}, /* the pattern of a view that takes one */
};

struct choice {
    struct command command;
    bool is_parsed, is_valid;
};

/* Parsed once each, since rt-report never frees its command. NULL for one that it refuses. */
static const struct command *choose_command(const uint8_t *bytes, const char *path)
{
    static struct choice *choices;
    if (!choices)
        REQUIRE(choices =
                    calloc(view_count * exporter_count * COUNT_OF(variants), sizeof *choices));
    size_t view = bytes[0] % view_count;
    size_t format = bytes[1] % exporter_count;
    size_t variant = bytes[2] % COUNT_OF(variants);
    struct choice *choice =
        &choices[(view * exporter_count + format) * COUNT_OF(variants) + variant];
    if (!choice->is_parsed && views[view] && exporters[format]) {
        const char *words[MAX_OPTIONS + 5] = {views[view]->name, "--format",
                                              exporters[format]->name};
        size_t count = 3;
        for (size_t i = 0; i < MAX_OPTIONS && variants[variant][i]; i++)
            words[count++] = strcmp(variants[variant][i], "@") ? variants[variant][i] : path;
        words[count] = path;
        struct error error;
        choice->is_valid = command_parse(&choice->command, (char **)words, &error);
        choice->is_parsed = true;
    }
    return choice->is_valid ? &choice->command : NULL;
}

static bool write_report(const struct command *command, struct report *report)
{
    if (command->options.view->stream)
        return command->options.view->stream(report);
    struct inputs inputs;
    bool ok = inputs_load(&inputs, report) && gate_check(&command->rules, report) &&
              render_report(report);
    if (ok) {
        render_warnings(report->out, report);
        gate_print_verdicts(report->out, &command->rules, report);
    }
    inputs_free(&inputs);
    return ok;
}

static ssize_t swallow(void *cookie, const char *bytes, size_t size)
{
    (void)cookie;
    (void)bytes;
    return (ssize_t)size;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static FILE *discard;
    if (!discard)
        REQUIRE(discard = fopencookie(NULL, "w", (cookie_io_functions_t){.write = swallow}));
    if (size < CHOICE_BYTES)
        return;
    const struct command *command =
        choose_command(bytes, fuzz_file(bytes + CHOICE_BYTES, size - CHOICE_BYTES));
    if (!command)
        return;
    bool is_terminal = bytes[2] & 0x80;
    struct error error = {""};
    struct report report = {.options = &command->options,
                            .out = discard,
                            .width = is_terminal ? bytes[1] : 0,
                            .colour = is_terminal,
                            .error = &error};
    REQUIRE(write_report(command, &report) || *error.message);
}
