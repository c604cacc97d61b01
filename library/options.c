#include "library/options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/control.h"
#include "arch/arch.h"
#include "base/pattern.h"

static int copy_known_fields(const struct rtprof_options *given, struct rtprof_options *options)
{
    if (given->size < offsetof(struct rtprof_options, hz) || given->size > PAGE_BYTES)
        return API_FAIL(RTPROF_ERROR_ARGUMENT,
                        "the options' size is not set; start from RTPROF_OPTIONS_INIT");
    for (size_t at = sizeof *options; at < given->size; at++)
        if (((const char *)given)[at])
            return API_FAIL(RTPROF_ERROR_ARGUMENT, "an option is newer than this librtprof");
    memcpy(options, given, min_u64(given->size, sizeof *options));
    options->size = sizeof *options;
    return RTPROF_OK;
}

static int check_range(const char *name, long value, long least, long most)
{
    if (value >= least && value <= most)
        return RTPROF_OK;
    return API_FAIL(RTPROF_ERROR_ARGUMENT, "%s is %ld; give 1 to %ld, or 0 for the default", name,
                    value, most);
}

int options_complete(const struct rtprof_options *given, struct rtprof_options *options)
{
    *options = (struct rtprof_options)RTPROF_OPTIONS_INIT;
    struct pattern pattern = {0};
    if ((given && copy_known_fields(given, options)) ||
        check_range("loop", options->loop, 0, INT_MAX) ||
        check_range("hz", options->hz, RTPROF_OFF, MAX_HZ) ||
        check_range("alloc_interval", options->alloc_interval, RTPROF_OFF, LONG_MAX) ||
        check_range("max_depth", options->max_depth, 0, MAX_DEPTH) ||
        check_range("thread_id_count", options->thread_id_count, 0,
                    options->thread_ids ? CONTROL_MAX_THREADS : 0) ||
        !pattern_compile(&pattern, options->thread_pattern, api_error()))
        return RTPROF_ERROR_ARGUMENT;
    pattern_free(&pattern);
    options->loop = options->loop ? options->loop : 1;
    return RTPROF_OK;
}

static uint64_t chosen(long value, uint64_t fallback)
{
    return value == RTPROF_OFF ? 0 : value ? (uint64_t)value : fallback;
}

struct settings options_settings(const struct rtprof_options *options)
{
    struct settings settings = settings_default();
    settings.hz = chosen(options->hz, settings.hz);
    settings.slows_down = !options->hz;
    settings.alloc_interval = chosen(options->alloc_interval, settings.alloc_interval);
    settings.max_depth = chosen(options->max_depth, settings.max_depth);
    settings.max_samples = options->max_samples;
    settings.seed = options->seed;
    settings.wall = options->wall != 0;
    settings.keep_arguments = options->keep_arguments != 0;
    settings.calls = (unsigned)options->count_calls;
    settings.some_threads =
        options->only_calling_thread || options->thread_id_count || options->thread_pattern;
    return settings;
}

static void expand_name(FILE *out, const char *name)
{
    static unsigned calls;
    calls++;
    for (; *name; name++) {
        if (name[0] != '%' || !name[1] || !strchr("pn%", name[1]))
            fputc(*name, out);
        else if (*++name == '%')
            fputc('%', out);
        else
            fprintf(out, "%u", *name == 'p' ? (unsigned)getpid() : calls);
    }
}

int options_output_path(const struct rtprof_options *options, const char *default_name,
                        char path[PATH_MAX])
{
    const char *variable = secure_getenv("RTPROF_OUTPUT");
    const char *name = options->output         ? options->output
                       : variable && *variable ? variable
                                               : default_name;
    char *full = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&full, &size);
    if (!out)
        return API_NO_MEMORY();
    if (name[0] != '/' && getcwd(path, PATH_MAX))
        fprintf(out, "%s/", path);
    expand_name(out, name);
    bool fits = fclose(out) == 0 && size < PATH_MAX;
    if (fits)
        memcpy(path, full, size + 1);
    free(full);
    return fits ? RTPROF_OK
                : API_FAIL(RTPROF_ERROR_ARGUMENT, "the output's path is too long; shorten it");
}

FILE *options_stream(const struct rtprof_options *options)
{
    const char *choice = secure_getenv("RTPROF_REPORT");
    if (options->quiet || options->stream)
        return options->quiet ? NULL : options->stream;
    if (!choice || !*choice || strcmp(choice, "stdout") == 0)
        return stdout;
    if (strcmp(choice, "none") == 0)
        return NULL;
    if (strcmp(choice, "stderr") != 0)
        fputs("rtprof: RTPROF_REPORT must be stdout, stderr or none; using stderr\n", stderr);
    return stderr;
}
