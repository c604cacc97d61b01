/* rt-report: reads profiles, and writes one view of them in one format. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/report/catalogue.h"
#include "tools/report/options.h"

enum {
    EXIT_BAD_INPUT = 2
};

/* analysis/grouping.c: puts a frame for each sample's group at the root of its stack. */
bool profile_group(struct profile *profile, const char *key, struct error *error)
    __attribute__((weak));

static bool load(struct profile *profile, const struct report_options *options, struct error *error)
{
    if (!profile_init(profile, error))
        return false;
    ARRAY_EACH(path, &options->files)
        if (!profile_load(profile, *path, &options->selection, error))
            return false;
    if (!profile_add_doubts(profile))
        return FAIL_NO_MEMORY(error);
    return !options->group_by || profile_group(profile, options->group_by, error);
}

static enum measure_kind choose_measure(const struct view *view, const struct profile *profile)
{
    if (view->has_measure)
        return view->kind;
    for (int kind = 0; kind < MEASURE_COUNT; kind++)
        if (profile->measures[kind].samples)
            return (enum measure_kind)kind;
    return MEASURE_CPU;
}

static bool is_an_input(const struct report_options *options, const char *path)
{
    struct stat output, input;
    ARRAY_EACH(file, &options->files)
        if (stat(path, &output) == 0 && stat(*file, &input) == 0 && output.st_dev == input.st_dev &&
            output.st_ino == input.st_ino)
            return true;
    return false;
}

static bool open_output(struct report *report)
{
    const char *path = report->options->output;
    bool is_stdout = !path || strcmp(path, "-") == 0;
    if (!is_stdout && is_an_input(report->options, path))
        return FAIL(report->error, "%s is the profile itself; choose another output", path);
    report->out = is_stdout ? stdout : fopen(path, "we");
    if (!report->out)
        return FAIL(report->error, "cannot write %s: %s; choose another output", path,
                    strerror(errno));
    struct winsize window;
    if (ioctl(fileno(report->out), TIOCGWINSZ, &window) == 0)
        report->width = window.ws_col;
    return true;
}

static bool close_output(const struct report *report)
{
    bool failed = ferror(report->out);
    return (fclose(report->out) == 0 && !failed) ||
           FAIL(report->error, "cannot write the report: %s", strerror(errno));
}

static bool run(const struct report_options *options, struct error *error)
{
    static struct profile profile;
    struct report report = {.options = options, .error = error};
    if (options->view->stream)
        return open_output(&report) && options->view->stream(&report) && close_output(&report);
    if (!load(&profile, options, error) || !open_output(&report))
        return false;
    report.profile = &profile;
    report.kind = choose_measure(options->view, &profile);
    report.style = frame_style_for(report.kind, options->native, options->collapse);
    if (!options->exporter->write(&report) || !close_output(&report))
        return false;
    if (!(options->view->shows_warnings && options->exporter == &text_exporter))
        ARRAY_EACH(warning, &profile.warnings)
            fprintf(stderr, "rt-report: warning: %s\n", *warning);
    return true;
}

int main(int argc, char **argv)
{
    static struct report_options options;
    struct error error;
    bool ok = report_options_parse(&options, argv + (argc > 0), &error);
    if (ok && options.help)
        report_options_print_help(stdout);
    else if (ok && options.version)
        puts("rt-report " PACKAGE_VERSION);
    else if (ok)
        ok = run(&options, &error);
    if (!ok)
        fprintf(stderr, "rt-report: %s\n", error.message);
    return ok ? 0 : EXIT_BAD_INPUT;
}
