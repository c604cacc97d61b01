#include "reports/views/why_view.h"

#include <inttypes.h>

#include "analysis/heap/holdings.h"
#include "base/common.h"
#include "base/units.h"
#include "reports/views/why_growth.h"
#include "reports/views/why_heading.h"
#include "reports/views/why_json.h"
#include "reports/views/why_query.h"
#include "reports/views/why_tables.h"
#include "reports/views/why_words.h"

enum {
    USUAL_HOLDINGS = 8,
    /* A path is shown for a holder that has one part in this many of what is listed. */
    PATH_PARTS = 20,
};

static bool add_typical_path(const struct report *report, struct path_lines *lines,
                             const struct contents *contents, uint64_t all_bytes)
{
    const struct heap *heap = profile_heap(report->profile);
    struct retention_path path;
    if (!contents->bytes || (lines->count && contents->bytes < all_bytes / PATH_PARTS))
        return true;
    bool is_reached = heap->parents[contents->types.items[0].example] != NO_NODE;
    if (is_reached && lines->count >= report_rows(report, USUAL_PATHS))
        return true;
    if (is_reached && !typical_path(heap, contents, &path))
        return FAIL_NO_MEMORY(report->error);
    path_lines_add(lines, report, heap, is_reached ? &path : NULL,
                   contents_phrase(heap, contents).text);
    return true;
}

/* `unreached` takes its place by size, and may be NULL. */
static bool print_retainers(const struct report *report, const char *title,
                            const retainer_list *list, const struct contents *unreached)
{
    const struct heap *heap = profile_heap(report->profile);
    struct holder_table table;
    holder_table_start(&table, report, "retained", title);
    for (size_t i = 0; i <= list->count; i++) {
        const struct retainer *retainer = i < list->count ? &list->items[i] : NULL;
        struct retention_path path;
        if (unreached && unreached->bytes > (retainer ? retainer->bytes : 0)) {
            holder_table_add(&table, root_phrase(heap, NULL).text, unreached);
            unreached = NULL;
        }
        if (retainer && retention_path_to(heap, retainer->node, &path))
            holder_table_add(&table, retainer_phrase(heap, retainer, &path).text,
                             &retainer->contents);
        else if (retainer)
            table.table.failed = true;
    }
    return holder_table_print(&table);
}

static void explain_the_rest(const struct report *report, const struct retainers *retainers)
{
    bool has_shared = false;
    ARRAY_EACH(holder, &retainers->holders)
        has_shared |= holder->is_shared;
    if (has_shared)
        fputs("(shared): other roots lead to the same object, and keep it alive too.\n",
              report->out);
    if (retainers->other_root_bytes || retainers->other_shared_bytes)
        fprintf(report->out, "Other roots retain %s, and %s is shared between roots.\n",
                format_bytes((double)retainers->other_root_bytes).text,
                format_bytes((double)retainers->other_shared_bytes).text);
}

static bool print_typical_paths(const struct report *report, const struct retainers *retainers)
{
    uint64_t all_bytes = profile_heap(report->profile)->marked_bytes;
    struct path_lines lines = {0};
    bool ok = true;
    ARRAY_EACH(holder, &retainers->holders)
        ok = ok && add_typical_path(report, &lines, &holder->contents, all_bytes);
    ok = ok && add_typical_path(report, &lines, &retainers->unreached, all_bytes);
    path_lines_end(&lines, report);
    return ok;
}

static bool print_overview(const struct report *report)
{
    struct heap *heap = profile_heap(report->profile);
    struct retainers retainers;
    bool ok = (retainers_find(heap, why_style(report), report->options->top, &retainers) ||
               FAIL_NO_MEMORY(report->error)) &&
              print_retainers(report, "held by", &retainers.holders, &retainers.unreached);
    if (ok)
        explain_the_rest(report, &retainers);
    ok = ok && (!heap_has_types(heap) || print_typical_paths(report, &retainers));
    ok = ok && print_retainers(report, "dominator", &retainers.dominators, NULL);
    if (ok)
        fputs("\nNext: rt-report types, or why FUNCTION for the paths to what it allocated\n",
              report->out);
    retainers_free(&retainers);
    return ok;
}

static bool print_holding_list(const struct report *report, const holding_list *holdings)
{
    const struct heap *heap = profile_heap(report->profile);
    size_t shown = min_u64(holdings->count, report_rows(report, USUAL_HOLDINGS));
    uint64_t bytes = 0, objects = 0;
    struct path_lines lines = {0};
    struct holder_table table;
    ARRAY_EACH(holding, holdings) {
        bytes += holding->contents.bytes;
        objects += holding->contents.objects;
    }
    fprintf(report->out, "Matching types have %s in %" PRIu64 " object%s\n",
            format_bytes((double)bytes).text, objects, objects == 1 ? "" : "s");
    holder_table_start(&table, report, "live", "nearest root");
    for (size_t i = 0; i < shown; i++)
        holder_table_add(&table, root_phrase(heap, holdings->items[i].root).text,
                         &holdings->items[i].contents);
    bool ok = holder_table_print(&table);
    if (shown < holdings->count)
        fprintf(report->out, "--top %zu shows every root.\n", holdings->count);
    for (size_t i = 0; ok && i < shown; i++) {
        const struct contents *behind = &holdings->items[i].behind;
        size_t printed = lines.count;
        ok = add_typical_path(report, &lines, &holdings->items[i].contents, bytes);
        if (lines.count > printed && behind->sites.count)
            fprintf(report->out, "      which hold about %s from %s\n",
                    format_bytes(behind->sites.items[0].bytes).text,
                    site_phrase(report->profile, behind->sites.items[0].site).text);
    }
    path_lines_end(&lines, report);
    return ok;
}

static bool print_holdings(const struct report *report)
{
    holding_list holdings = {0};
    bool ok = holdings_find(profile_heap(report->profile), why_style(report), why_type(report),
                            &holdings) ||
              FAIL_NO_MEMORY(report->error);
    if (ok && holdings.count)
        ok = print_holding_list(report, &holdings);
    else if (ok)
        fputs("\nNo object in the snapshot has a matching type. `rt-report types` lists them.\n",
              report->out);
    holdings_free(&holdings);
    return ok;
}

static void print_hop(const struct report *report, const struct hop *hop)
{
    const struct profile *profile = report->profile;
    struct phrase doubt = hop_doubt(hop);
    fprintf(report->out, "    -> %s", hop_phrase(profile_heap(profile), hop).text);
    if (hop->stack)
        fprintf(report->out, " from %s",
                site_phrase(profile, stack_site(profile, why_style(report), hop->stack)).text);
    if (*doubt.text)
        fprintf(report->out, "  [%s]", doubt.text);
    fputc('\n', report->out);
}

/* Without types, each hop needs a line for its size and site. */
static bool print_group(const struct report *report, const struct path_group *group,
                        struct path_lines *lines)
{
    const struct heap *heap = profile_heap(report->profile);
    const struct site_bytes *allocated = &group->allocated;
    struct retention_path path;
    if (!retention_path_to(heap, group->object, &path))
        return FAIL_NO_MEMORY(report->error);
    fprintf(report->out, "\nAbout %s (%" PRIu64 " sample%s) from %s\n  %s\n",
            format_bytes(allocated->bytes).text, allocated->samples,
            allocated->samples == 1 ? "" : "s", site_phrase(report->profile, allocated->site).text,
            (heap_has_types(heap) ? path_phrase(heap, &path) : root_phrase(heap, path.root)).text);
    for (size_t i = 0; !heap_has_types(heap) && i < path.hop_count; i++)
        print_hop(report, &path.hops[i]);
    lines->is_doubtful |= path_is_doubtful(&path);
    return true;
}

static bool print_paths(const struct report *report)
{
    path_groups groups = {0};
    size_t most = report_rows(report, USUAL_PATHS);
    struct path_lines lines = {0};
    bool ok = why_find_paths(report, &groups);
    for (size_t i = 0; ok && i < groups.count && i < most; i++)
        ok = print_group(report, &groups.items[i], &lines);
    if (ok && !groups.count)
        fprintf(report->out,
                "\nNo sampled object in the snapshot %s. `rt-report live` lists\n"
                "those that do; a smaller --alloc-interval samples more objects.\n",
                selects_by_stack(&report->options->selection) || why_type(report)->text
                    ? "passes the filters"
                    : "comes from a matching function");
    if (ok && groups.count > most)
        fprintf(report->out, "\n--top %zu shows every path.\n", groups.count);
    path_lines_end(&lines, report);
    ARRAY_FREE(&groups);
    return ok;
}

static bool why_text(const struct report *report)
{
    if (!why_require_snapshot(report) || !why_require_base(report))
        return false;
    print_snapshot_heading(report, why_base(report));
    if (why_base(report))
        return why_growth_text(report);
    if (why_shows_paths(report))
        return print_paths(report);
    return why_type(report)->text ? print_holdings(report) : print_overview(report);
}

const struct view why_view = {.name = "why",
                              .help = "what keeps memory alive; with PATTERN, by which paths",
                              .takes_pattern = true,
                              .compares_snapshots = true,
                              .wanted_parts = 1U << PART_HEAP,
                              .text = why_text,
                              .json = why_json};
