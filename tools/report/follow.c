/* Each refresh reads the files from their start, so every view works unchanged. The terminal's
 * modes are left alone, so there is nothing to restore after Ctrl-C. */
#include "tools/report/follow.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "reports/exports/plain_formats.h"
#include "reports/render.h"
#include "tools/record/archive.h"
#include "tools/report/destination.h"
#include "tools/report/inputs.h"

enum {
    REFRESH_MS = 1000,
    REST_PER_WORK = 4, /* so that a long file costs at most a fifth of a processor */
    USUAL_LINES = 24,
};

struct follower {
    struct report *report;
    bool owns_screen;
    struct winsize window;
    uint64_t shown_state;
    bool has_ended;
};

/* Changes when there is something new to show. 0 while a recorder has yet to write its header. */
static bool read_state(struct follower *follower, uint64_t *state)
{
    struct report *report = follower->report;
    ioctl(fileno(report->out), TIOCGWINSZ, &follower->window);
    *state = 1 + map_pair(follower->window.ws_row, follower->window.ws_col);
    ARRAY_EACH(path, &report->options->files) {
        struct stat status;
        if (stat(*path, &status) != 0)
            continue; /* loading it will say why */
        if (!S_ISREG(status.st_mode))
            return FAIL(report->error, "--follow reads a file repeatedly, and %s is not one",
                        *path);
        if (!status.st_size) {
            *state = 0;
            break;
        }
        *state = mix_bits(mix_bits(*state ^ status.st_ino) + (uint64_t)status.st_size);
    }
    return true;
}

/* Lines overwrite the old ones, since clearing the screen first would flicker. */
static void paint(const struct follower *follower, char *text)
{
    FILE *out = follower->report->out;
    size_t lines = follower->window.ws_row ? follower->window.ws_row : USUAL_LINES;
    size_t room = follower->has_ended ? SIZE_MAX : excess(lines, 2);
    fputs("\033[H", out);
    for (char *line; (line = strsep(&text, "\n")) && text;) {
        size_t rows = 1 + excess(text_width(line), 1) / follower->report->width;
        if (rows > room)
            break;
        room -= rows;
        fprintf(out, "\033[K%s\n", line);
    }
    fputs(follower->has_ended ? "\033[J" : "\033[JStill recording; Ctrl-C stops watching.\n", out);
}

static bool show_on_screen(const struct follower *follower)
{
    struct report frame = *follower->report;
    char *text = NULL;
    size_t size = 0;
    frame.out = open_memstream(&text, &size);
    if (!frame.out)
        return FAIL_NO_MEMORY(frame.error);
    bool ok = render_report(&frame);
    render_warnings(frame.out, &frame);
    ok = ((fclose(frame.out) == 0 && text) || FAIL_NO_MEMORY(frame.error)) && ok;
    if (ok)
        paint(follower, text);
    free(text);
    return ok;
}

static bool show_in_turn(const struct follower *follower)
{
    const struct report *report = follower->report;
    if (follower->shown_state && report->options->exporter == &text_exporter)
        fputc('\n', report->out);
    bool ok = render_report(report);
    if (follower->has_ended)
        render_warnings(stderr, report);
    return ok;
}

/* Whether the file that was read in `state` ended only to make way for the next interval's. That
 * one is looked for first, since it leaves its own name at the moment that the state changes. */
static bool is_rotating(struct follower *follower, uint64_t state)
{
    ARRAY_EACH(path, &follower->report->options->files) {
        char next_path[PATH_MAX + sizeof NEXT_FILE_SUFFIX];
        snprintf(next_path, sizeof next_path, "%s" NEXT_FILE_SUFFIX, *path);
        if (access(next_path, F_OK) == 0)
            return true;
    }
    uint64_t later_state;
    return read_state(follower, &later_state) && later_state != state;
}

static bool refresh(struct follower *follower, uint64_t state)
{
    struct report *report = follower->report;
    struct inputs inputs;
    report->width = terminal_columns(fileno(report->out));
    bool ok = inputs_load(&inputs, report);
    const struct ending *ending = &inputs.profile.ending;
    follower->has_ended =
        !ok || (!ending->was_cut && (ending->has_status || !is_rotating(follower, state)));
    if (ok && follower->owns_screen && !follower->shown_state && !follower->has_ended)
        fputs("\033[2J", report->out);
    /* A file that was already finished is an ordinary report. */
    follower->owns_screen &= follower->shown_state || !follower->has_ended;
    ok = ok && (follower->owns_screen ? show_on_screen(follower) : show_in_turn(follower));
    inputs_free(&inputs);
    report->profile = report->base = NULL;
    return ok;
}

bool follow_report(struct report *report)
{
    int fd = fileno(report->out);
    struct follower follower = {.report = report,
                                .owns_screen = report->width && terminal_takes_escapes(fd) &&
                                               report->options->exporter == &text_exporter};
    for (;;) {
        uint64_t start_ns = monotonic_ns(), state;
        if (!read_state(&follower, &state))
            return false;
        if (state && state != follower.shown_state) {
            if (!refresh(&follower, state))
                return false;
            follower.shown_state = state;
        }
        if (follower.has_ended || fflush(report->out) != 0 || ferror(report->out))
            return true;
        /* Waiting for no event still wakes up when the reader goes away. */
        uint64_t rest_ms = REST_PER_WORK * (monotonic_ns() - start_ns) / NS_PER_MS;
        if (poll(&(struct pollfd){.fd = fd}, 1, (int)max_u64(rest_ms, REFRESH_MS)) > 0)
            return true;
    }
}
