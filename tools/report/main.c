/* rt-report: reads profiles, and writes one view of them in one format. */
#include "reports/render.h"
#include "tools/report/destination.h"
#include "tools/report/follow.h"
#include "tools/report/gate.h"
#include "tools/report/inputs.h"
#include "tools/report/options.h"
#include "tools/report/progress.h"

enum {
    EXIT_TRIPPED = 1,
    EXIT_BAD_INPUT = 2
};

static bool write_report(const struct command *command, struct report *report)
{
    /* Left to the exit, which frees a large profile much faster. */
    static struct inputs inputs;
    if (command->options.view->stream)
        return command->options.view->stream(report);
    if (command->options.follow)
        return follow_report(report);
    if (!inputs_load(&inputs, report) || !gate_check(&command->rules, report))
        return false;
    struct progress progress = {0};
    if (destination_is_staged())
        progress_start(&progress, "Writing the report", -1);
    bool ok = render_report(report);
    progress_stop(&progress);
    return ok;
}

static int run(const struct command *command, struct error *error)
{
    struct report report = {.options = &command->options, .error = error};
    if (!destination_open(&report) || !destination_close(&report, write_report(command, &report)))
        return EXIT_BAD_INPUT;
    if (!report.profile)
        return 0;
    render_warnings(stderr, &report);
    return gate_print_verdicts(stderr, &command->rules, &report) ? EXIT_TRIPPED : 0;
}

int main(int argc, char **argv)
{
    static struct command command;
    struct error error;
    int status = 0;
    if (!command_parse(&command, argv + (argc > 0), &error))
        status = EXIT_BAD_INPUT;
    else if (command.options.help)
        command_print_help(stdout);
    else if (command.options.version)
        puts("rt-report " PACKAGE_VERSION);
    else
        status = run(&command, &error);
    if (status == EXIT_BAD_INPUT)
        fprintf(stderr, "rt-report: %s\n", error.message);
    return status;
}
