/* rt-report memo: functions that kept giving the same result for the same arguments, ranked by what
 * a cache would have saved. */
#include <inttypes.h>

#include "analysis/counts/call_totals.h"
#include "base/common.h"
#include "base/units.h"
#include "reports/views/calls_view.h"

enum {
    USUAL_ROWS = 20
};

struct candidates {
    struct call_totals totals; /* with only the functions that are worth a cache, best first */
    size_t observed, changing;
};

/* Time and bytes weigh the same, each as its share of the run. */
static double merit(const struct called_function *function, const struct call_sum *root)
{
    return (double)function->memo[MEMO_SAVED_NS] / (root->costs[COST_WALL_NS] + 1) +
           (double)function->memo[MEMO_SAVED_BYTES] / (root->costs[COST_ALLOCATED_BYTES] + 1);
}

static int compare_merits(const void *left, const void *right, void *root)
{
    const struct called_function *a = left, *b = right;
    int order = COMPARE(merit(b, root), merit(a, root));
    return order ? order : COMPARE(a->function, b->function);
}

static bool find_candidates(const struct report *report, struct candidates *found)
{
    *found = (struct candidates){0};
    struct call_totals *totals = &found->totals;
    if (!call_totals_build(totals, report->profile))
        return FAIL_NO_MEMORY(report->error);
    size_t kept = 0;
    ARRAY_EACH(function, &totals->functions) {
        found->observed += function->memo[MEMO_CALLS] != 0;
        found->changing += function->memo[MEMO_CHANGES] != 0;
        if (function->memo[MEMO_REPEATS] && !function->memo[MEMO_CHANGES] &&
            called_function_is_shown(report, function->function))
            totals->functions.items[kept++] = *function;
    }
    totals->functions.count = kept;
    if (kept)
        qsort_r(totals->functions.items, kept, sizeof *totals->functions.items, compare_merits,
                &totals->root);
    return true;
}

static bool print_candidates(const struct report *report, const struct call_totals *totals)
{
    static const struct column columns[] = {{"time saved", false}, {"bytes saved", false},
                                            {"calls", false},      {"repeats", false},
                                            {"function", true},    {"", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    for (size_t i = 0; i < totals->functions.count && i < report_rows(report, USUAL_ROWS); i++) {
        const struct called_function *function = &totals->functions.items[i];
        table_add(&table, "%s", format_duration((double)function->memo[MEMO_SAVED_NS]).text);
        table_add(&table, "%s", format_bytes((double)function->memo[MEMO_SAVED_BYTES]).text);
        table_add(&table, "%" PRIu64, function->memo[MEMO_CALLS]);
        table_add(&table, "%" PRIu64, function->memo[MEMO_REPEATS]);
        table_add_called_function(&table, report, function->function);
    }
    return print_top_rows(&table, report, totals->functions.count);
}

static bool print_memo(const struct report *report)
{
    struct candidates found;
    bool ok = find_candidates(report, &found);
    if (ok && !found.observed) {
        fputs("No arguments and results were recorded. Record with --calls=memo; C gives them "
              "with\nrtprof_memo_arguments and rtprof_memo_result.\n",
              report->out);
    } else if (ok) {
        if (found.totals.functions.count)
            ok = print_candidates(report, &found.totals);
        else
            fputs("No function kept giving the same result for the same arguments.\n", report->out);
        fprintf(report->out,
                "\nFunctions watched: %zu; left out because a result changed: %zu.\n"
                "Side effects are not seen, so check for them before adding a cache.\n",
                found.observed, found.changing);
    }
    call_totals_free(&found.totals);
    return ok;
}

static bool write_memo(const struct report *report, struct json *json)
{
    struct candidates found;
    bool ok = find_candidates(report, &found);
    json_uint(json, "watched_functions", found.observed);
    json_uint(json, "changing_functions", found.changing);
    json_open_array(json, "functions");
    for (size_t i = 0;
         ok && i < min_u64(found.totals.functions.count, report_rows(report, SIZE_MAX)); i++) {
        const struct called_function *function = &found.totals.functions.items[i];
        json_open_object(json, NULL);
        json_called_function(json, report, function->function);
        json_uint(json, "calls", function->memo[MEMO_CALLS]);
        json_uint(json, "repeats", function->memo[MEMO_REPEATS]);
        json_uint(json, "saved_ns", function->memo[MEMO_SAVED_NS]);
        json_uint(json, "saved_bytes", function->memo[MEMO_SAVED_BYTES]);
        json_close_object(json);
    }
    json_close_array(json);
    call_totals_free(&found.totals);
    return ok;
}

const struct view memo_view = {
    .name = "memo", .help = "calls worth memoizing", .text = print_memo, .json = write_memo};
