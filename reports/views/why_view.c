#include "reports/views/why_view.h"

#include <inttypes.h>
#include <math.h>

#include "base/common.h"
#include "base/units.h"
#include "reports/common/table.h"
#include "reports/views/why_json.h"
#include "reports/views/why_query.h"
#include "reports/views/why_words.h"

enum {
    USUAL_PATHS = 5,
    MAX_SITES = 3,
    /* After the first, a site is shown if it has this share of its retainer's samples. */
    MIN_SITE_PERCENT = 10,
};

static void print_heading(const struct report *report)
{
    static const char *const causes[SNAPSHOT_CAUSES] = {"near the peak", "on request", "at exit"};
    const struct profile *profile = report->profile;
    const struct heap *heap = profile_heap(profile);
    fprintf(report->out, "Snapshot of process %" PRIu32 " %s, after %s (collection %" PRIu64 ")\n",
            profile->processes.items[heap->process].pid, causes[heap->cause],
            format_duration((double)heap->time_ns).text, heap->collection);
    fprintf(report->out, "%s in %" PRIu32 " objects; the graph reaches %.2f%% of marked bytes\n",
            format_bytes((double)heap->marked_bytes).text, heap_object_count(heap),
            floor(reached_share(heap) * 1e4) / 100);
    uint64_t peak_bytes = profile_peak_snapshot_bytes(profile);
    if (peak_bytes / 2 > heap->marked_bytes)
        fprintf(report->out, "The heap was much larger at its peak, %s; see that with --at peak\n",
                format_bytes((double)peak_bytes).text);
    else if (profile_snapshot_count(profile) > 1)
        fprintf(report->out,
                "There are %zu snapshots; choose with --at peak, --to T or --process PATTERN\n",
                profile_snapshot_count(profile));
}

static bool add_retainer_name(const struct heap *heap, const struct retainer *retainer,
                              struct table *table)
{
    struct retention_path path;
    if (!retention_path_to(heap, retainer->node, &path))
        return false;
    table_add(table, "%s", retainer_phrase(heap, retainer, &path).text);
    return true;
}

/* Further sites take rows of their own. */
static void add_sites(const struct profile *profile, const struct retainer *retainer,
                      struct table *table)
{
    if (!retainer->sites.count)
        table_add(table, "%s", "");
    for (size_t i = 0; i < retainer->sites.count && i < MAX_SITES; i++) {
        const struct site_bytes *site = &retainer->sites.items[i];
        double percent = 100 * site->bytes / fmax(retainer->sampled_bytes, 1);
        if (i && percent < MIN_SITE_PERCENT)
            break;
        for (size_t column = 1; i && column < table->column_count; column++)
            table_add(table, "%s", "");
        table_add(table, "%3.0f%% %s", percent, site_phrase(profile, site->site).text);
    }
}

static bool print_retainers(const struct report *report, const char *title,
                            const retainer_list *list)
{
    const struct heap *heap = profile_heap(report->profile);
    const struct column columns[] = {{"retained", false},
                                     {"%", false},
                                     {"objects", false},
                                     {title, true},
                                     {"allocated by", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    if (!list->count)
        return true;
    ARRAY_EACH(retainer, list) {
        table_add(&table, "%s", format_bytes((double)retainer->bytes).text);
        table_add(&table, "%.1f", 100 * (double)retainer->bytes / (double)heap->marked_bytes);
        table_add(&table, "%" PRIu64, retainer->objects);
        table.failed |= !add_retainer_name(heap, retainer, &table);
        add_sites(report->profile, retainer, &table);
    }
    fputc('\n', report->out);
    return table_print(&table, report);
}

static void explain_sharing(const struct report *report, const retainer_list *holders)
{
    ARRAY_EACH(holder, holders) {
        if (holder->is_shared) {
            fputs("(shared): other roots lead to the same object, and keep it alive too.\n",
                  report->out);
            return;
        }
    }
}

static bool print_overview(const struct report *report)
{
    struct retainers retainers;
    bool ok =
        (retainers_find(report->profile, why_style(report), report->options->top, &retainers) ||
         FAIL_NO_MEMORY(report->error)) &&
        print_retainers(report, "held by", &retainers.holders);
    if (ok)
        explain_sharing(report, &retainers.holders);
    if (ok && (retainers.other_root_bytes || retainers.other_shared_bytes))
        fprintf(report->out, "Other roots retain %s, and %s is shared between roots.\n",
                format_bytes((double)retainers.other_root_bytes).text,
                format_bytes((double)retainers.other_shared_bytes).text);
    ok = ok && print_retainers(report, "dominator", &retainers.dominators);
    if (ok)
        fputs("\nNext: rt-report why FUNCTION, for the paths to what it allocated\n", report->out);
    retainers_free(&retainers);
    return ok;
}

/* Returns whether it is flagged. */
static bool print_hop(const struct report *report, const struct hop *hop)
{
    const struct profile *profile = report->profile;
    struct phrase doubt = hop_doubt(hop);
    fprintf(report->out, "    -> %s", hop_phrase(hop).text);
    if (hop->stack)
        fprintf(report->out, " from %s",
                site_phrase(profile, stack_site(profile, why_style(report), hop->stack)).text);
    if (*doubt.text)
        fprintf(report->out, "  [%s]", doubt.text);
    fputc('\n', report->out);
    return *doubt.text;
}

static bool print_group(const struct report *report, const struct path_group *group,
                        bool *is_flagged)
{
    const struct site_bytes *allocated = &group->allocated;
    struct retention_path path;
    if (!retention_path_to(profile_heap(report->profile), group->object, &path))
        return FAIL_NO_MEMORY(report->error);
    fprintf(report->out, "\nAbout %s (%" PRIu64 " sample%s) from %s\n  %s\n",
            format_bytes(allocated->bytes).text, allocated->samples,
            allocated->samples == 1 ? "" : "s", site_phrase(report->profile, allocated->site).text,
            root_phrase(path.root).text);
    for (size_t i = 0; i < path.hop_count; i++)
        *is_flagged |= print_hop(report, &path.hops[i]);
    return true;
}

static bool print_paths(const struct report *report)
{
    path_groups groups = {0};
    size_t most = report_rows(report, USUAL_PATHS);
    bool is_flagged = false;
    bool ok = why_find_paths(report, &groups);
    for (size_t i = 0; ok && i < groups.count && i < most; i++)
        ok = print_group(report, &groups.items[i], &is_flagged);
    if (ok && !groups.count)
        fprintf(report->out,
                "\nNo sampled object in the snapshot %s. `rt-report live` lists\n"
                "those that do; a smaller --alloc-interval samples more objects.\n",
                selects_by_stack(&report->options->selection) ? "passes the filters"
                                                              : "comes from a matching function");
    if (ok && groups.count > most)
        fprintf(report->out, "\n--top %zu shows every path.\n", groups.count);
    if (ok && is_flagged)
        fputs(
            "\nA hop marked [...] may be false retention: a word that only looks like a pointer.\n",
            report->out);
    ARRAY_FREE(&groups);
    return ok;
}

static bool why_text(const struct report *report)
{
    if (!why_require_snapshot(report))
        return false;
    print_heading(report);
    return why_shows_paths(report) ? print_paths(report) : print_overview(report);
}

const struct view why_view = {.name = "why",
                              .help = "what keeps memory alive; with PATTERN, by which paths",
                              .takes_pattern = true,
                              .wanted_parts = 1U << PART_HEAP,
                              .text = why_text,
                              .json = why_json};
