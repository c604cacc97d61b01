/* XHProf's run: a map from "caller==>callee" to inclusive metrics in microseconds and bytes. As
 * JSON, and as the text of PHP's serialize(), which its viewer reads. */
#include <math.h>
#include <string.h>

#include "analysis/counts/call_totals.h"
#include "base/common.h"
#include "reports/common/report.h"

#define ARROW "==>"

static const struct metric {
    const char *name;
    enum call_cost cost;
    double unit;
} metrics[] = {
    {"wt", COST_WALL_NS, NS_PER_US},
    {"cpu", COST_CPU_NS, NS_PER_US},
    {"mu", COST_HEAP_BYTES, 1},
    {"pmu", COST_PEAK_BYTES, 1},
};

/* Both forms are maps of maps of whole numbers. A key of NULL is the outermost. */
struct encoding {
    void (*open)(struct json *json, const char *key, size_t count);
    void (*number)(struct json *json, const char *key, double value);
    void (*close)(struct json *json);
};

static void open_json(struct json *json, const char *key, size_t count)
{
    (void)count;
    json_open_object(json, key);
}

static void open_php(struct json *json, const char *key, size_t count)
{
    if (key)
        fprintf(json->out, "s:%zu:\"%s\";", strlen(key), key);
    fprintf(json->out, "a:%zu:{", count);
}

static void number_php(struct json *json, const char *key, double value)
{
    fprintf(json->out, "s:%zu:\"%s\";i:%lld;", strlen(key), key, llround(value));
}

static void close_php(struct json *json)
{
    fputc('}', json->out);
}

static void write_entry(const struct report *report, const struct encoding *encoding,
                        struct json *json, const char *key, const struct call_sum *sum)
{
    size_t count = 1;
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        count += call_cost_is_recorded(report->profile, metrics[i].cost);
    encoding->open(json, key, count);
    encoding->number(json, "ct", (double)sum->calls);
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++)
        if (call_cost_is_recorded(report->profile, metric->cost))
            encoding->number(json, metric->name, round(sum->costs[metric->cost] / metric->unit));
    encoding->close(json);
}

/* The viewer splits a key at the first arrow, and Scheme allows one within a name. */
static void write_name(FILE *out, const char *name)
{
    for (const char *arrow; (arrow = strstr(name, ARROW)); name = arrow + strlen(ARROW))
        fprintf(out, "%.*s==\\x3e", (int)(arrow - name), name);
    fputs(name, out);
}

static bool write_edge(const struct report *report, const struct encoding *encoding,
                       struct json *json, const struct call_edge *edge)
{
    char *key = NULL;
    size_t size;
    FILE *out = open_memstream(&key, &size);
    if (!out)
        return false;
    write_name(out, edge->caller);
    fputs(ARROW, out);
    write_name(out, edge->callee);
    /* When closing runs out of memory, only the missing text tells. */
    bool ok = fclose(out) == 0 && key;
    if (ok)
        write_entry(report, encoding, json, key, &edge->sum);
    free(key);
    return ok;
}

static bool write_run(const struct report *report, const struct encoding *encoding)
{
    if (!report->profile->has_calls)
        return FAIL(report->error, "XHProf needs exact calls. " HOW_TO_COUNT_CALLS);
    struct call_totals totals;
    struct json json = {.out = report->out};
    bool ok = call_totals_build(&totals, report->profile);
    totals.root.calls = 1;
    encoding->open(&json, NULL, totals.edges.count + 1);
    ARRAY_EACH(edge, &totals.edges)
        ok = ok && write_edge(report, encoding, &json, edge);
    write_entry(report, encoding, &json, ROOT_CALL_NAME, &totals.root);
    encoding->close(&json);
    call_totals_free(&totals);
    return ok || FAIL_NO_MEMORY(report->error);
}

static bool write_json(const struct report *report)
{
    return write_run(report, &(struct encoding){open_json, json_whole, json_close_object});
}

static bool write_php(const struct report *report)
{
    return write_run(report, &(struct encoding){open_php, number_php, close_php});
}

const struct exporter xhprof_exporter = {
    .name = "xhprof", .extensions = ".xhprof.json", .write = write_json};
const struct exporter xhprof_php_exporter = {
    .name = "xhprof-php", .extensions = ".xhprof", .write = write_php};
