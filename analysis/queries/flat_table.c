#include "analysis/queries/flat_table.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/memory/gc.h"
#include "analysis/model/measures.h"
#include "analysis/model/sites.h"
#include "analysis/queries/wall_threads.h"
#include "base/common.h"
#include "base/text.h"

struct phrase function_title(const struct function *function)
{
    if (!*function->file || !function->line)
        return phrase_of("%s", function->name);
    return phrase_of("%s:%" PRIu32 ":%s", short_file_of(function), function->line, function->name);
}

static void print_name(FILE *out, const struct table_request *request, int column, const char *name)
{
    enum {
        LEAST_WIDTH = 20
    };
    size_t room = max_u64(excess(request->width, (uint64_t)column), LEAST_WIDTH);
    text_print_fitted(out, name, min_u64(text_width(name), request->width ? room : SIZE_MAX));
    fputc('\n', out);
}

static double percent(const struct table_request *request, double value)
{
    return request->measure->total > 0 ? 100 * value / request->measure->total : 0;
}

static bool shows_calls(const struct table_request *request)
{
    return request->profile->has_calls && !measure_is_bytes(request->kind);
}

/* The shares of collections stand for all of them, also those that followed no sample. */
static double seconds_per_unit(const struct table_request *request)
{
    double unit = measure_seconds_per_unit(request->profile, request->kind);
    const struct gc_account *account = gc_account_of(request->profile);
    double all = (double)request->profile->collections.count;
    if (request->measure == &request->profile->collection_shares)
        unit *= all / fmax(all - (double)account->unexplained_collections, 1);
    return unit;
}

/* Two, unless the run is so short that a hundredth of it would show as 0.00. */
static int decimals_of_seconds(const struct table_request *request)
{
    double seconds = request->measure->total * seconds_per_unit(request);
    return seconds >= 0.5 ? 2 : seconds >= 0.05 ? 3 : 4;
}

static void print_heading(FILE *out, const struct table_request *request)
{
    if (measure_is_bytes(request->kind))
        fputs("%     cumulative   self         self\n"
              "bytes    bytes     bytes     objects  procedure\n",
              out);
    else if (shows_calls(request))
        fputs("%     cumulative   self                 self    total\n"
              "time   seconds     seconds     calls  ms/call  ms/call  procedure\n",
              out);
    else
        fputs("%     cumulative   self\n"
              "time   seconds     seconds  procedure\n",
              out);
}

static int print_figures(FILE *out, const struct table_request *request,
                         const struct function_cost *cost)
{
    double share = percent(request, cost->self);
    if (measure_is_bytes(request->kind))
        return fprintf(out, "%6.2f %9s %9s %9.0f  ", share, format_bytes(cost->total).text,
                       format_bytes(cost->self).text, cost->self_objects);
    double unit = seconds_per_unit(request);
    int decimals = decimals_of_seconds(request);
    uint64_t calls = request->profile->functions.items[cost->function].calls;
    int used = fprintf(out, "%6.2f %9.*f %9.*f  ", share, decimals, cost->total * unit, decimals,
                       cost->self * unit);
    if (shows_calls(request) && calls)
        used += fprintf(out, "%8" PRIu64 " %8.2f %8.2f  ", calls,
                        cost->self * unit * 1e3 / (double)calls,
                        cost->total * unit * 1e3 / (double)calls);
    else if (shows_calls(request))
        used += fprintf(out, "%28s", "");
    return used;
}

/* Both figures of the total are by one clock. Pauses are by another, so they stand apart. */
static void print_total_time(FILE *out, const struct table_request *request)
{
    const struct profile *profile = request->profile;
    double collector_ns = 0;
    fprintf(out, "Total time: %.2f seconds", request->measure->total * seconds_per_unit(request));
    if (request->kind == MEASURE_COLLECTIONS) {
        fprintf(out, "\nPaused for GC: %.2f seconds of wall time\n",
                (double)profile_pause_ns(profile) * 1e-9);
        return;
    }
    ARRAY_EACH(row, &request->measure->rows)
        collector_ns += stack_is_in_collector(profile, row->stack) ? row->value : 0;
    fprintf(out, " (%.2f seconds in GC)\n", collector_ns * 1e-9);
}

static void print_footer(FILE *out, const struct table_request *request)
{
    const struct profile *profile = request->profile;
    fprintf(out, "---\nSample count: %" PRIu64 "\n", request->measure->samples);
    if (!measure_is_bytes(request->kind)) {
        print_total_time(out, request);
        return;
    }
    fprintf(out, "Total %s%s: %s", measure_is_live(request->kind) ? "live" : "allocated",
            measure_is_malloc(request->kind) ? " through malloc" : "",
            format_bytes(request->measure->total).text);
    if (request->kind == MEASURE_ALLOCATED && measure_counted_allocation(profile))
        fprintf(out, " (the collector counted %s)",
                format_bytes((double)measure_counted_allocation(profile)).text);
    fputc('\n', out);
}

/* An address says little by itself, so an unnamed function comes with its main named caller. */
static const char **find_named_callers(const struct table_request *request)
{
    const struct profile *profile = request->profile;
    const char **callers = calloc(profile->functions.count, sizeof *callers);
    double *heaviest = calloc(profile->functions.count, sizeof *heaviest);
    for (size_t i = 0; callers && heaviest && i < request->measure->rows.count; i++) {
        const struct weight *row = &request->measure->rows.items[i];
        uint32_t location =
            profile->stacks.items[stack_cut(profile, request->style, row->stack)].location;
        uint32_t leaf = location_outermost(profile, location)->function;
        if (!(profile->functions.items[leaf].roles & ROLE_UNNAMED) || row->value <= heaviest[leaf])
            continue;
        const struct line *caller = stack_site(profile, request->style, row->stack).caller;
        heaviest[leaf] = row->value;
        callers[leaf] = caller ? function_name(profile, caller->function) : NULL;
    }
    free(heaviest);
    return callers;
}

static void print_omission(FILE *out, const struct table_request *request, size_t rows)
{
    if (rows)
        fprintf(out,
                request->is_for_command ? "(%zu more; see --top)\n" : "(%zu more, of no weight)\n",
                rows);
}

/* Whether its own cost shows at this precision, or it is a caller that matters. */
static bool is_worth_a_row(const struct table_request *request, const struct function_cost *cost)
{
    const struct function *function = &request->profile->functions.items[cost->function];
    if (request->shows_slight_rows || (shows_calls(request) && function->calls) ||
        (percent(request, cost->total) >= 1 && !function_is_startup(function)))
        return true;
    return percent(request, cost->self) >= 0.005 &&
           (measure_is_bytes(request->kind) ||
            cost->self * seconds_per_unit(request) >= 0.5 * pow(10, -decimals_of_seconds(request)));
}

static void print_rows(FILE *out, const struct table_request *request, const function_costs *costs,
                       const char *const *callers)
{
    size_t shown = 0;
    print_heading(out, request);
    ARRAY_EACH(cost, costs) {
        if ((request->top && shown == request->top) || !is_worth_a_row(request, cost))
            continue;
        struct phrase title = function_title(&request->profile->functions.items[cost->function]);
        const char *caller = callers[cost->function];
        char *joined = NULL;
        if (caller && asprintf(&joined, "%s <- %s", title.text, caller) < 0)
            joined = NULL;
        print_name(out, request, print_figures(out, request, cost), joined ? joined : title.text);
        free(joined);
        shown++;
    }
    print_omission(out, request, costs->count - shown);
}

static bool print_functions(FILE *out, const struct table_request *request)
{
    function_costs costs;
    const char **callers = find_named_callers(request);
    bool ok =
        function_costs_build(&costs, request->profile, request->measure, request->style) && callers;
    if (ok)
        print_rows(out, request, &costs, callers);
    free(callers);
    ARRAY_FREE(&costs);
    return ok;
}

/* The least total that a node needs to be among the `top` heaviest. */
static bool find_threshold(const struct call_tree *tree, size_t top, double *threshold)
{
    *threshold = 0;
    if (!top || top + 1 >= tree->nodes.count)
        return true;
    double *totals = calloc(tree->nodes.count, sizeof *totals);
    if (!totals)
        return false;
    for (size_t i = 0; i < tree->nodes.count; i++)
        totals[i] = tree->nodes.items[i].total;
    qsort(totals, tree->nodes.count, sizeof *totals, compare_falling_doubles);
    *threshold = totals[top];
    free(totals);
    return true;
}

static void print_node(FILE *out, const struct table_request *request, const struct call_node *node)
{
    enum {
        DEEPEST_INDENT = 32
    };
    int used = fprintf(out, "%6.2f %9s %9s  %*s", percent(request, node->total),
                       measure_format(request->kind, node->total).text,
                       node->self_samples ? measure_format(request->kind, node->self).text : "",
                       (int)min_u64(node->depth - 1, DEEPEST_INDENT), "");
    if (node->depth - 1 > DEEPEST_INDENT)
        used += fprintf(out, "[%" PRIu32 "] ", node->depth);
    print_name(out, request, used,
               function_title(&request->profile->functions.items[node->function]).text);
}

static bool print_nodes(FILE *out, const struct table_request *request)
{
    struct frame_style style = request->style;
    struct call_tree tree;
    double threshold;
    style.collapse = true;
    bool ok = call_tree_build(&tree, request->profile, request->measure, style) &&
              find_threshold(&tree, request->top, &threshold);
    if (ok) {
        size_t shown = 0, left_out = 0;
        fputs("     %     total      self  procedure\n", out);
        for (uint32_t id = 0; (id = call_tree_next(&tree, id, true));) {
            bool is_shown =
                tree.nodes.items[id].total >= threshold && (!request->top || shown < request->top);
            if (is_shown)
                print_node(out, request, &tree.nodes.items[id]);
            shown += is_shown;
            left_out += !is_shown;
        }
        print_omission(out, request, left_out);
    }
    call_tree_free(&tree);
    return ok;
}

typedef bool body_printer(FILE *out, const struct table_request *request);

/* The allocation that triggers a collection locks onto the phase of a loop. Bytes do not. */
static bool print_collection_shares(FILE *out, const struct table_request *request,
                                    body_printer *print_body)
{
    struct table_request shares = *request;
    shares.measure = &request->profile->collection_shares;
    shares.style.cut_at_site = !shares.style.native;
    fputs("Collections, shared by the bytes allocated before each\n", out);
    bool ok = print_body(out, &shares);
    fputs("\nCollections, by the allocation that triggered each\n", out);
    return ok;
}

static bool print_wall_time(FILE *out, const struct table_request *request,
                            body_printer *print_body)
{
    struct wall_threads threads;
    struct table_request working = *request, idle = *request;
    working.measure = &threads.working;
    idle.measure = &threads.idle;
    bool ok = wall_threads_build(&threads, request->profile);
    if (ok && threads.idle_count)
        fputs("Threads that work\n", out);
    ok = ok && print_body(out, &working);
    if (ok && threads.idle_count) {
        fputs("\nIdle threads\n", out);
        ok = print_body(out, &idle);
    }
    if (ok) {
        print_footer(out, request);
        fprintf(out, "%s\n", wall_threads_phrase(&threads).text);
    }
    wall_threads_free(&threads);
    return ok;
}

static bool print_table(FILE *out, const struct table_request *request, body_printer *print_body)
{
    bool has_shares =
        request->kind == MEASURE_COLLECTIONS && request->profile->collection_shares.samples;
    if (!request->measure->samples && !has_shares &&
        !(print_body == print_functions && shows_calls(request))) {
        fputs("No samples recorded.\n", out);
        return true;
    }
    if (request->kind == MEASURE_WALL)
        return print_wall_time(out, request, print_body);
    bool ok = (!has_shares || print_collection_shares(out, request, print_body)) &&
              print_body(out, request);
    if (ok)
        print_footer(out, request);
    return ok;
}

bool print_flat_table(FILE *out, const struct table_request *request)
{
    return print_table(out, request, print_functions);
}

bool print_call_tree(FILE *out, const struct table_request *request)
{
    return print_table(out, request, print_nodes);
}
