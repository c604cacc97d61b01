#include "reports/render.h"

#include "reports/exports/folded.h"
#include "reports/exports/plain_formats.h"
#include "reports/views/callers_view.h"
#include "reports/views/difference_view.h"
#include "reports/views/measure_views.h"

bool render_report(const struct report *report)
{
    struct report_options options = *report->options;
    struct view view = *options.view;
    struct report variant = *report;
    if (report->base && !view.compares_snapshots) {
        view.text = difference_text;
        view.json = difference_json;
        if (options.exporter == &folded_exporter)
            options.exporter = &folded_difference_exporter;
    } else if (options.callers.text && is_measure_view(&view)) {
        view.text = callers_text;
        view.json = callers_json;
    } else {
        return options.exporter->write(report);
    }
    options.view = &view;
    variant.options = &options;
    return options.exporter->write(&variant);
}

void render_warnings(FILE *out, const struct report *report)
{
    const struct report_options *options = report->options;
    if (options->view->shows_warnings && options->exporter == &text_exporter && !report->base)
        return;
    ARRAY_EACH(warning, &report->profile->warnings)
        fprintf(out, "rt-report: warning: %s\n", *warning);
}
