/* What a view or an exporter is given. Adding one means a new file and a new row in
 * reports/catalogue.c. */
#ifndef REPORTS_COMMON_REPORT_H
#define REPORTS_COMMON_REPORT_H

#include <stdio.h>

#include "analysis/model/frames.h"
#include "analysis/model/selection.h"
#include "base/json.h"

typedef ARRAY(const char *) path_list;

struct report_options {
    const struct view *view;
    const struct exporter *exporter;
    const char *format;
    const char *output;
    const char *pattern; /* the view's own operand, or NULL */
    path_list files;
    struct selection selection;
    uint64_t top; /* 0 when not given */
    struct pattern callers;
    const char *group_by;
    const char *base;
    bool since_first; /* --base names the first snapshot of the same files, and `base` is NULL */
    const char *debug_directory, *source_directory;
    bool malloc, tree, native, collapse, embeds_source, follow, help, version;
};

struct report {
    const struct report_options *options;
    const struct profile *profile;
    const struct profile *base; /* of --base, or NULL */
    /* The view's measure; for a view without one, the first that was recorded. */
    enum measure_kind kind;
    struct frame_style style;
    FILE *out;
    size_t width; /* of the terminal; 0 when the output is not one */
    bool colour;
    bool is_panel; /* of the page, where what was not recorded is no error */
    struct error *error;
};

/* Functions return false after filling `report->error`. */
struct view {
    const char *name;
    const char *help;
    bool has_measure;
    enum measure_kind kind;
    bool takes_pattern;
    bool compares_snapshots; /* and so deals with --base itself */
    bool shows_warnings;     /* itself; otherwise they go to stderr */
    bool needs_events;
    unsigned wanted_parts; /* a bit for each enum profile_part */
    bool (*text)(const struct report *report);
    /* Adds members to the open object, which already has the totals. May be NULL. */
    bool (*json)(const struct report *report, struct json *json);
    /* Instead of all that, for a view that reads the files itself; there is no profile. */
    bool (*stream)(const struct report *report);
};

struct exporter {
    const char *name;
    const char *extensions; /* of output files that imply it, separated by spaces */
    bool is_binary;
    bool needs_events;
    unsigned wanted_parts;
    bool (*write)(const struct report *report);
};

static inline const struct measure *report_measure(const struct report *report)
{
    return &report->profile->measures[report->kind];
}

/* How many rows to show: --top, or else `usual`. */
static inline size_t report_rows(const struct report *report, size_t usual)
{
    return report->options->top ? report->options->top : usual;
}

#endif
