#include "reports/views/types_view.h"

#include <math.h>

#include "analysis/heap/type_table.h"
#include "analysis/model/measures.h"
#include "base/common.h"
#include "reports/common/table.h"
#include "reports/views/changed_rows.h"
#include "reports/views/why_heading.h"
#include "reports/views/why_members.h"
#include "reports/views/why_query.h"
#include "reports/views/why_words.h"

enum {
    USUAL_ROWS = 15,
    /* In a narrower terminal the sites would crowd out the names of the types. */
    WIDTH_FOR_SITES = 100,
};

/* Text leaves out changes below this share of the largest. Many small objects may be what keeps the
 * large ones. */
static const double notable_share = 1e-4;

struct listing {
    struct type_moment now, before; /* the second has no profile unless there is a comparison */
    type_table rows;
    size_t left_out;
    double live_bytes;    /* of all types, matching or not */
    const char *obstacle; /* why the figures are estimates, or NULL */
    bool has_sites;
};

/* Older snapshots lack the types that their samples have. */
static bool lacks_types(const struct heap *heap)
{
    bool has_typed_samples = false;
    ARRAY_EACH(context, &heap->profile->contexts)
        has_typed_samples |= context_object_type(context) != NULL;
    return has_typed_samples && !heap_has_types(heap);
}

static const char *obstacle_to_snapshots(const struct report *report)
{
    const struct selection *selection = &report->options->selection;
    const struct heap *heap = profile_heap(report->profile), *before = why_base(report);
    if (!heap)
        return "rt-record --heap gives exact counts and retained bytes";
    if (report->base && !before)
        return "the base has no snapshot";
    if (lacks_types(heap) || (before && lacks_types(before)))
        return "the snapshot has no types";
    if (!report->is_panel &&
        (selects_by_stack(selection) || selection->thread.text || selection->labels.count))
        return "a snapshot cannot be filtered by stack, thread or label";
    return NULL;
}

static bool choose_moments(const struct report *report, struct listing *listing)
{
    listing->obstacle = obstacle_to_snapshots(report);
    struct heap *heap = listing->obstacle ? NULL : profile_heap(report->profile);
    struct heap *before = listing->obstacle ? NULL : why_base(report);
    if (report->options->since_first && !(why_require_snapshot(report) && why_require_base(report)))
        return false;
    if (report->options->since_first && listing->obstacle)
        return FAIL(report->error, "types cannot be compared within one profile, since %s",
                    listing->obstacle);
    listing->now = (struct type_moment){report->profile, heap};
    listing->before = (struct type_moment){before ? before->profile : report->base, before};
    listing->live_bytes =
        heap ? (double)heap->marked_bytes : report->profile->measures[MEASURE_LIVE].total;
    return true;
}

static double change_of(const void *row)
{
    const struct type_row *type = row;
    return type->now.live_bytes - type->before.live_bytes;
}

/* A type matters by what it keeps alive or by what it allocates, however small its live objects.
 * Every type on the way to a leak retains it, so that counts for half. */
static double weight_of(const struct listing *listing, const struct type_row *row)
{
    double allocated_bytes = listing->now.profile->measures[MEASURE_ALLOCATED].total;
    return fmax(fmax(row->now.live_bytes, row->now.retained_bytes / 2) /
                    fmax(listing->live_bytes, 1),
                row->now.allocated_bytes / fmax(allocated_bytes, 1));
}

/* False when memory ran out. */
static bool keep_weightiest(struct listing *listing, size_t most)
{
    type_table *rows = &listing->rows;
    if (rows->count <= most)
        return true;
    double *weights = calloc(rows->count, sizeof *weights);
    if (!weights)
        return false;
    for (size_t i = 0; i < rows->count; i++)
        weights[i] = weight_of(listing, &rows->items[i]);
    qsort(weights, rows->count, sizeof *weights, compare_falling_doubles);
    size_t kept = 0, ties = 0;
    for (size_t i = 0; i < most; i++)
        ties += weights[i] == weights[most - 1];
    ARRAY_EACH(row, rows) {
        double weight = weight_of(listing, row);
        bool wins_tie = weight == weights[most - 1] && ties;
        ties -= wins_tie;
        if (wins_tie || weight > weights[most - 1])
            rows->items[kept++] = *row;
    }
    listing->left_out = rows->count - kept;
    rows->count = kept;
    free(weights);
    return true;
}

static bool list_types(const struct report *report, bool is_text, struct listing *listing)
{
    type_table *rows = &listing->rows;
    *listing = (struct listing){0};
    if (!choose_moments(report, listing))
        return false;
    if (!type_table_build(listing->now, listing->before.profile ? &listing->before : NULL,
                          why_type(report), rows))
        return FAIL_NO_MEMORY(report->error);
    size_t most = report_rows(report, is_text ? USUAL_ROWS : SIZE_MAX);
    if (listing->before.profile)
        listing->left_out = keep_largest_changes(
            (struct changed_rows){rows->items, &rows->count, sizeof *rows->items, change_of}, most,
            is_text && !report->options->top ? notable_share : 0);
    else if (!keep_weightiest(listing, most))
        return FAIL_NO_MEMORY(report->error);
    ARRAY_EACH(row, rows)
        listing->has_sites |=
            row->site.leaf && (!report->width || report->width >= WIDTH_FOR_SITES);
    return true;
}

static void print_heading(const struct report *report, const struct listing *listing)
{
    const char *absence = measure_absence(report->profile, MEASURE_LIVE);
    if (listing->now.heap) {
        print_snapshot_heading(report, listing->before.heap);
        return;
    }
    if (absence)
        fprintf(report->out, "%s.\n", absence);
    else if (report->base)
        fprintf(report->out, "From about %s live to about %s\n",
                format_bytes(report->base->measures[MEASURE_LIVE].total).text,
                format_bytes(listing->live_bytes).text);
    else
        fprintf(report->out, "About %s live\n", format_bytes(listing->live_bytes).text);
    fprintf(report->out, "Estimated from the samples: %s.\n", listing->obstacle);
}

static void add_bytes(struct table *table, double bytes)
{
    table_add(table, "%s", bytes >= 0.5 ? format_bytes(bytes).text : "-");
}

static void add_row(struct table *table, const struct listing *listing, const struct type_row *row)
{
    if (listing->before.profile) {
        table_add(table, "%s", measure_format_change(MEASURE_LIVE, change_of(row)).text);
        table_add(table, "%+.0f", round(row->now.live_objects - row->before.live_objects) + 0.0);
        add_bytes(table, row->now.live_bytes);
        table_add(table, "%.0f", row->now.live_objects);
    } else {
        add_bytes(table, row->now.live_bytes);
        table_add(table, "%.1f", 100 * row->now.live_bytes / fmax(listing->live_bytes, 1));
        table_add(table, "%.0f", row->now.live_objects);
        if (listing->now.heap)
            add_bytes(table, row->now.retained_bytes);
        add_bytes(table, row->now.allocated_bytes);
    }
    struct phrase site =
        row->site.leaf ? site_phrase(listing->now.profile, row->site) : (struct phrase){""};
    table_add(table, "%s", type_phrase(row->type).text);
    if (listing->has_sites)
        table_add(table, "%s", site.text);
}

static bool print_table(const struct report *report, const struct listing *listing)
{
    static const struct column exact[] = {
        {"live", false},      {"%", false},   {"objects", false},           {"retained", false},
        {"allocated", false}, {"type", true}, {"mostly allocated by", true}};
    static const struct column estimated[] = {{"live", false},    {"%", false},
                                              {"objects", false}, {"allocated", false},
                                              {"type", true},     {"mostly allocated by", true}};
    static const struct column changed[] = {{"change", false}, {"objects", false},
                                            {"now", false},    {"objects", false},
                                            {"type", true},    {"mostly allocated by", true}};
    struct table table = {.columns = changed, .column_count = COUNT_OF(changed)};
    if (!listing->before.profile)
        table = listing->now.heap
                    ? (struct table){.columns = exact, .column_count = COUNT_OF(exact)}
                    : (struct table){.columns = estimated, .column_count = COUNT_OF(estimated)};
    table.column_count -= !listing->has_sites;
    ARRAY_EACH(row, &listing->rows)
        add_row(&table, listing, row);
    fputc('\n', report->out);
    return table_print(&table, report);
}

static void print_notes(const struct report *report, const struct listing *listing)
{
    static const char *const notes[] = {
        [TYPE_GUESSED] = "(guessed): the program holds no names of types, so this one is named "
                         "after the code that allocates it.",
        [TYPE_BY_SIZE] = "Objects of no known type go by their size and commonest allocating "
                         "function.",
        [TYPE_COLLECTOR] = "[collector]: its free lists, and its tables of finalizers and weak "
                           "links."};
    bool is_used[COUNT_OF(notes)] = {0};
    ARRAY_EACH(row, &listing->rows)
        is_used[row->type->source] = true;
    if (listing->left_out)
        fprintf(report->out, "--top %zu shows every type.\n",
                listing->rows.count + listing->left_out);
    for (size_t source = 0; source < COUNT_OF(notes); source++)
        if (is_used[source] && notes[source])
            fprintf(report->out, "%s\n", notes[source]);
    fputs(!listing->now.heap ? "\nNext: rt-report live --type TYPE, for where it is allocated\n"
          : listing->before.profile
              ? "\nNext: rt-report why with the same --base, for what holds it\n"
              : "\nNext: rt-report why --type TYPE, for what holds it\n",
          report->out);
}

static bool types_text(const struct report *report)
{
    struct listing listing;
    bool ok = list_types(report, true, &listing);
    if (ok)
        print_heading(report, &listing);
    if (ok && !listing.rows.count && listing.left_out)
        fputs("\nNo type has more or less than it did.\n", report->out);
    else if (ok && !listing.rows.count && why_type(report)->text)
        fprintf(report->out, "\nNo type matches '%s'.\n", why_type(report)->text);
    if (ok && listing.rows.count && (ok = print_table(report, &listing)))
        print_notes(report, &listing);
    ARRAY_FREE(&listing.rows);
    return ok;
}

static void write_row(struct json *json, const struct listing *listing, const struct type_row *row)
{
    static const char *const sources[] = {[TYPE_RECORDED] = "runtime",
                                          [TYPE_GUESSED] = "guess",
                                          [TYPE_BY_SIZE] = "size",
                                          [TYPE_COLLECTOR] = "collector"};
    json_open_object(json, NULL);
    json_text(json, "name", row->type->name);
    json_text(json, "named_by", sources[row->type->source]);
    json_whole(json, "live_objects", row->now.live_objects);
    json_whole(json, "live_bytes", row->now.live_bytes);
    if (listing->now.heap)
        json_whole(json, "retained_bytes", row->now.retained_bytes);
    else
        json_null(json, "retained_bytes");
    json_whole(json, "allocated_bytes", row->now.allocated_bytes);
    if (listing->before.profile) {
        json_whole(json, "change_objects", row->now.live_objects - row->before.live_objects);
        json_whole(json, "change_bytes", change_of(row));
    }
    json_allocating_site(json, listing->now.profile, row->site);
    json_close_object(json);
}

static bool types_json(const struct report *report, struct json *json)
{
    struct listing listing;
    bool ok = list_types(report, false, &listing);
    json_bool(json, "exact", listing.now.heap != NULL);
    if (ok && listing.now.heap)
        json_snapshots(report, listing.before.heap, json);
    else
        json_null(json, "snapshot");
    json_open_array(json, "types");
    for (size_t i = 0; ok && i < listing.rows.count; i++)
        write_row(json, &listing, &listing.rows.items[i]);
    json_close_array(json);
    ARRAY_FREE(&listing.rows);
    return ok;
}

const struct view types_view = {.name = "types",
                                .help = "live and allocated memory by type",
                                .compares_snapshots = true,
                                .wanted_parts = 1U << PART_HEAP,
                                .text = types_text,
                                .json = types_json};
