#include "tools/report/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"

enum {
    USUAL_COLUMNS = 80
};

/* Static, because signal handlers use them. */
static char staged_path[PATH_MAX], final_path[PATH_MAX];
static volatile sig_atomic_t is_staged, reader_left;

static void note_closed_pipe(int number)
{
    (void)number;
    reader_left = true;
}

static void remove_staged_file(int number)
{
    if (is_staged)
        unlink(staged_path);
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], remove_staged_file) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    signal(SIGPIPE, note_closed_pipe);
    signal(SIGXFSZ, SIG_IGN);
}

bool terminal_takes_escapes(int fd)
{
    const char *kind = getenv("TERM");
    return isatty(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

size_t terminal_columns(int fd)
{
    struct winsize window;
    if (ioctl(fd, TIOCGWINSZ, &window) != 0)
        return 0;
    return window.ws_col ? window.ws_col : USUAL_COLUMNS;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_an_input(const struct report_options *options, const struct stat *output)
{
    struct stat input;
    ARRAY_EACH(file, &options->files)
        if (stat(*file, &input) == 0 && is_same_file(&input, output))
            return true;
    return options->base && stat(options->base, &input) == 0 && is_same_file(&input, output);
}

static mode_t usual_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Beside the file that it will replace, which a symbolic link may lead to. */
static FILE *open_staged(const char *path, mode_t mode)
{
    if (!realpath(path, final_path) &&
        snprintf(final_path, sizeof final_path, "%s", path) >= (int)sizeof final_path) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    snprintf(staged_path, sizeof staged_path, "%.*s.rt-report-XXXXXX",
             (int)(path_basename(final_path) - final_path), final_path);
    int fd = mkostemp(staged_path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    fchmod(fd, mode);
    FILE *stream = fdopen(fd, "w");
    is_staged = stream != NULL;
    if (!stream) {
        close(fd);
        unlink(staged_path);
    }
    return stream;
}

static bool open_path(struct report *report, const char *path)
{
    struct stat status, standard;
    if (stat(path, &status) != 0)
        report->out = errno == ENOENT ? open_staged(path, usual_mode()) : NULL;
    else if (is_an_input(report->options, &status))
        return FAIL(report->error, "%s is the profile itself; choose another output", path);
    else if (fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&status, &standard))
        report->out = stdout;
    else if (!S_ISREG(status.st_mode))
        report->out = fopen(path, "we");
    else
        report->out = access(path, W_OK) == 0 ? open_staged(path, status.st_mode & 0777) : NULL;
    return report->out ||
           FAIL(report->error, "cannot write %s: %s; choose another output", path, strerror(errno));
}

bool destination_open(struct report *report)
{
    const struct report_options *options = report->options;
    catch_signals();
    report->out = stdout;
    if (options->output && strcmp(options->output, "-") != 0 && !open_path(report, options->output))
        return false;
    int fd = fileno(report->out);
    if (options->exporter->is_binary && isatty(fd))
        return FAIL(report->error, "the %s format is not for a terminal; add -o FILE, or a pipe",
                    options->exporter->name);
    const char *no_colour = getenv("NO_COLOR");
    report->width = terminal_columns(fd);
    report->colour = terminal_takes_escapes(fd) && !(no_colour && *no_colour);
    return true;
}

bool destination_is_staged(void)
{
    return is_staged;
}

bool destination_close(struct report *report, bool is_whole)
{
    bool is_written = !ferror(report->out);
    is_written = fclose(report->out) == 0 && is_written;
    report->out = NULL;
    if (reader_left && !is_staged)
        return is_whole;
    if (is_whole && (!is_written || (is_staged && rename(staged_path, final_path) != 0)))
        is_whole = FAIL(report->error, "cannot write the report: %s", strerror(errno));
    if (is_staged && !is_whole)
        unlink(staged_path);
    is_staged = false;
    return is_whole;
}
