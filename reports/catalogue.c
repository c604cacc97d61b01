#include "reports/catalogue.h"

#include <string.h>

#include "base/common.h"
#include "reports/exports/folded.h"
#include "reports/exports/plain_formats.h"
#include "reports/views/live_view.h"
#include "reports/views/summary_view.h"
#include "reports/views/types_view.h"
#include "reports/views/why_view.h"

extern const struct view cpu_view, wall_view, alloc_view, gcprof_view, gc_view, dump_view;
extern const struct view calls_view, lines_view, memo_view, timeline_view;
extern const struct exporter pprof_exporter, speedscope_exporter, chrome_exporter,
    callgrind_exporter, xhprof_exporter, xhprof_php_exporter, html_exporter;

const struct view *const views[] = {
    &summary_view, &cpu_view, &wall_view,  &alloc_view, &live_view, &gcprof_view,   &gc_view,
    &types_view,   &why_view, &calls_view, &lines_view, &memo_view, &timeline_view, &dump_view,
};
const size_t view_count = COUNT_OF(views);

const struct exporter *const exporters[] = {
    &text_exporter,       &json_exporter,   &folded_exporter,    &pprof_exporter,
    &speedscope_exporter, &chrome_exporter, &callgrind_exporter, &xhprof_exporter,
    &xhprof_php_exporter, &html_exporter,
};
const size_t exporter_count = COUNT_OF(exporters);

const struct view *view_named(const char *name)
{
    for (size_t i = 0; i < view_count; i++)
        if (strcmp(views[i]->name, name) == 0)
            return views[i];
    return NULL;
}

const struct exporter *exporter_named(const char *name)
{
    for (size_t i = 0; i < exporter_count; i++)
        if (strcmp(exporters[i]->name, name) == 0)
            return exporters[i];
    return NULL;
}

const struct exporter *exporter_for_path(const char *path)
{
    const struct exporter *best = NULL;
    size_t best_length = 0;
    size_t path_length = strlen(path);
    for (size_t i = 0; i < exporter_count; i++) {
        for (const char *at = exporters[i]->extensions; *at; at += strspn(at, " ")) {
            size_t length = strcspn(at, " ");
            if (length > best_length && length <= path_length &&
                strncasecmp(path + path_length - length, at, length) == 0) {
                best = exporters[i];
                best_length = length;
            }
            at += length;
        }
    }
    return best;
}
