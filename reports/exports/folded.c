#include "reports/exports/folded.h"

#include "analysis/queries/call_tree.h"
#include "analysis/queries/difference.h"
#include "base/common.h"

/* A semicolon would split the frame, and a line that starts with '#' reads as a comment. */
static void write_name(FILE *out, const char *name, bool starts_line)
{
    if (starts_line && name[0] == '#')
        putc_unlocked('_', out);
    for (; *name; name++)
        putc_unlocked(*name == ';' ? ':' : *name, out);
}

static bool write_folded(const struct report *report)
{
    struct call_tree tree;
    ARRAY(const char *) path = {0};
    bool ok = call_tree_build(&tree, report->profile, report_measure(report), report->style);
    for (uint32_t id = 0; ok && (id = call_tree_next(&tree, id, true));) {
        const struct call_node *node = &tree.nodes.items[id];
        path.count = min_u64(path.count, node->depth - 1);
        ok = ARRAY_PUSH(&path, function_name(report->profile, node->function));
        if (!ok || !node->self_samples)
            continue;
        for (size_t i = 0; i < path.count; i++) {
            write_name(report->out, path.items[i], i == 0);
            putc_unlocked(i + 1 < path.count ? ';' : ' ', report->out);
        }
        fprintf(report->out, "%.0f\n", node->self);
    }
    ARRAY_FREE(&path);
    call_tree_free(&tree);
    return ok || FAIL_NO_MEMORY(report->error);
}

const struct exporter folded_exporter = {
    .name = "folded", .extensions = ".folded .collapsed", .write = write_folded};

static bool write_folded_difference(const struct report *report)
{
    struct difference difference;
    struct report changed = *report;
    changed.profile = &difference.merged;
    changed.style = (struct frame_style){0};
    bool ok =
        difference_build(&difference, report->base, report->profile, report->kind, report->style)
            ? write_folded(&changed)
            : FAIL_NO_MEMORY(report->error);
    difference_free(&difference);
    return ok;
}

const struct exporter folded_difference_exporter = {
    .name = "folded", .extensions = "", .write = write_folded_difference};
