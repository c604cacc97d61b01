#include "analysis/queries/flat_table.h"

#include <inttypes.h>

#include "base/common.h"
#include "base/text.h"

struct phrase function_title(const struct function *function)
{
    if (!*function->file || !function->line)
        return phrase_of("%s", function->name);
    return phrase_of("%s:%" PRIu32 ":%s", path_basename(function->file), function->line,
                     function->name);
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
    double unit = measure_seconds_per_unit(request->profile, request->kind);
    uint64_t calls = request->profile->functions.items[cost->function].calls;
    int used = fprintf(out, "%6.2f %9.2f %9.2f  ", share, cost->total * unit, cost->self * unit);
    if (shows_calls(request) && calls)
        used += fprintf(out, "%8" PRIu64 " %8.2f %8.2f  ", calls,
                        cost->self * unit * 1e3 / (double)calls,
                        cost->total * unit * 1e3 / (double)calls);
    else if (shows_calls(request))
        used += fprintf(out, "%28s", "");
    return used;
}

static void print_footer(FILE *out, const struct table_request *request, size_t rows_left_out)
{
    const struct profile *profile = request->profile;
    if (rows_left_out)
        fprintf(out, "(%zu more; see --top)\n", rows_left_out);
    fprintf(out, "---\nSample count: %" PRIu64 "\n", request->measure->samples);
    if (!measure_is_bytes(request->kind)) {
        fprintf(out, "Total time: %.2f seconds (%.2f seconds in GC)\n",
                request->measure->total * measure_seconds_per_unit(profile, request->kind),
                (double)profile_pause_ns(profile) * 1e-9);
        return;
    }
    fprintf(out, "Total %s: %s", request->kind == MEASURE_LIVE ? "live" : "allocated",
            format_bytes(request->measure->total).text);
    if (request->kind == MEASURE_ALLOCATED && !profile->is_filtered)
        fprintf(out, " (the collector counted %s)",
                format_bytes((double)profile_gc_allocated_bytes(profile)).text);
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

static void print_rows(FILE *out, const struct table_request *request, const function_costs *costs,
                       const char *const *callers)
{
    size_t shown = request->top ? min_u64(request->top, costs->count) : costs->count;
    print_heading(out, request);
    for (const struct function_cost *cost = costs->items; cost < costs->items + shown; cost++) {
        struct phrase title = function_title(&request->profile->functions.items[cost->function]);
        const char *caller = callers[cost->function];
        char *joined = NULL;
        if (caller && asprintf(&joined, "%s <- %s", title.text, caller) < 0)
            joined = NULL;
        print_name(out, request, print_figures(out, request, cost), joined ? joined : title.text);
        free(joined);
    }
    print_footer(out, request, costs->count - shown);
}

bool print_flat_table(FILE *out, const struct table_request *request)
{
    if (!request->measure->samples && !shows_calls(request)) {
        fputs("No samples recorded.\n", out);
        return true;
    }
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

static int compare_falling(const void *a, const void *b)
{
    return COMPARE(*(const double *)b, *(const double *)a);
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
    qsort(totals, tree->nodes.count, sizeof *totals, compare_falling);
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

bool print_call_tree(FILE *out, const struct table_request *request)
{
    if (!request->measure->samples) {
        fputs("No samples recorded.\n", out);
        return true;
    }
    struct call_tree tree;
    double threshold;
    bool ok = call_tree_build(&tree, request->profile, request->measure, request->style) &&
              find_threshold(&tree, request->top, &threshold);
    if (ok) {
        size_t shown = 0;
        fputs("     %     total      self  procedure\n", out);
        for (uint32_t id = call_tree_next(&tree, 0, true); id;) {
            bool is_shown =
                tree.nodes.items[id].total >= threshold && (!request->top || shown < request->top);
            if (is_shown)
                print_node(out, request, &tree.nodes.items[id]);
            shown += is_shown;
            id = call_tree_next(&tree, id, is_shown);
        }
        print_footer(out, request, tree.nodes.count - 1 - shown);
    }
    call_tree_free(&tree);
    return ok;
}
