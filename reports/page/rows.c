#include "reports/page/rows.h"

#include "analysis/queries/call_tree.h"
#include "analysis/queries/site_costs.h"
#include "reports/common/timeline.h"

bool page_rows_init(struct page_rows *rows, const struct profile *profile,
                    const struct report_options *options)
{
    *rows =
        (struct page_rows){.profile = profile,
                           .options = options,
                           .names.profile = profile,
                           .frames.names = "function file line",
                           .nodes.names = "+parent label",
                           .sites.names = "leaf caller chargedLeaf chargedCaller frame isOwn",
                           .rows.names = "+node thread isWaiting type site",
                           .stack_nodes = calloc(profile->stacks.count, sizeof *rows->stack_nodes)};
    COLUMNS_INTERN(&rows->frames, 0, 0, 0);
    COLUMNS_INTERN(&rows->nodes, 0, 0);
    return rows->stack_nodes != NULL;
}

void page_rows_free(struct page_rows *rows)
{
    page_names_free(&rows->names);
    columns_free(&rows->frames);
    columns_free(&rows->nodes);
    columns_free(&rows->sites);
    columns_free(&rows->rows);
    measure_free(&rows->stacks);
    for (int kind = 0; kind < MEASURE_COUNT; kind++)
        map_free(&rows->known[kind]);
    free(rows->stack_nodes);
    ARRAY_FREE(&rows->path);
}

static uint32_t function_of(struct page_rows *rows, const struct line *line)
{
    return line ? page_function_number(&rows->names, line->function) : 0;
}

static uint32_t frame_of(struct page_rows *rows, const struct line *line)
{
    uint32_t function = function_of(rows, line), file = page_file_number(&rows->names, line);
    return COLUMNS_INTERN(&rows->frames, function, file, file ? line->number : 0);
}

static uint32_t descend(struct page_rows *rows, struct frame_style style, uint32_t node,
                        uint32_t location)
{
    const struct line *line = location_outermost(rows->profile, location);
    for (uint32_t i = 0; i < rows->profile->locations.items[location].line_count; i++)
        if (frame_is_shown(rows->profile, style, line - i))
            node = COLUMNS_INTERN(&rows->nodes, node, frame_of(rows, line - i));
    return node;
}

static uint32_t node_of(struct page_rows *rows, struct frame_style style, uint32_t stack)
{
    const struct stack_node *stacks = rows->profile->stacks.items;
    uint32_t at = stack;
    for (; at && !rows->stack_nodes[at]; at = stacks[at].parent)
        rows->failed |= !ARRAY_PUSH(&rows->path, at);
    uint32_t node = at ? rows->stack_nodes[at] - 1 : 0;
    while (rows->path.count) {
        at = rows->path.items[--rows->path.count];
        node = descend(rows, style, node, stacks[at].location);
        rows->stack_nodes[at] = node + 1;
    }
    if (node)
        return node;
    return COLUMNS_INTERN(&rows->nodes, 0, frame_of(rows, stack_leaf(rows->profile, style, stack)));
}

/* The tables of memory name a site's wrapper, which the first screen leaves out. */
uint32_t page_site(struct page_rows *rows, enum measure_kind kind, uint32_t stack)
{
    const struct profile *profile = rows->profile;
    struct site charged = site_charged(profile, kind, rows->options->native, stack);
    bool is_time = kind == MEASURE_CPU || kind == MEASURE_WALL;
    struct site site = is_time ? charged : allocation_site(profile, stack);
    uint32_t frame = frame_of(rows, site_own_line(charged));
    uint32_t leaf = function_of(rows, site.leaf), caller = function_of(rows, site.caller);
    uint32_t charged_leaf = function_of(rows, charged.leaf);
    return COLUMNS_INTERN(&rows->sites, leaf, caller, charged_leaf,
                          function_of(rows, charged.caller), frame,
                          is_own_code(profile, site_own_line(charged)));
}

uint32_t page_row(struct page_rows *rows, enum measure_kind kind, uint32_t stack, uint32_t context)
{
    uint64_t key = map_pair(stack, context), known = map_get(&rows->known[kind], key);
    if (known)
        return (uint32_t)known - 1;
    const struct context *entry = &rows->profile->contexts.items[context];
    struct frame_style style = frame_style_for(kind, rows->options->native, false);
    struct weight cut = {.stack = stack_cut(rows->profile, style, stack), .samples = 1};
    uint32_t node = node_of(rows, style, cut.stack), site = page_site(rows, kind, stack);
    bool has_type = kind == MEASURE_ALLOCATED || kind == MEASURE_LIVE;
    uint32_t type = has_type ? page_type_number(&rows->names, stack, context) : 0;
    uint32_t row =
        COLUMNS_INTERN(&rows->rows, node, entry->thread, context_is_blocked(entry), type, site);
    rows->failed |= !map_put(&rows->known[kind], key, row + 1) ||
                    (row == rows->stacks.rows.count && !ARRAY_PUSH(&rows->stacks.rows, cut));
    return row;
}

/* The tree of functions with recursion merged, where that makes a difference. */
static bool write_merged(struct page_rows *rows, struct json *json)
{
    struct frame_style style = {.native = rows->options->native, .collapse = true};
    struct columns nodes = {.names = "+parent label"}, row_nodes = {.names = "+node"};
    struct call_tree tree;
    bool ok = call_tree_build(&tree, rows->profile, &rows->stacks, style);
    if (ok && tree.has_folded) {
        ARRAY_EACH(node, &tree.nodes)
            COLUMNS_ADD(&nodes, node->parent,
                        node->depth ? page_function_number(&rows->names, node->function) : 0);
        ARRAY_EACH(node, &tree.row_nodes)
            COLUMNS_ADD(&row_nodes, *node);
        ok = columns_write(&nodes, json, "mergedNodes") &&
             columns_write(&row_nodes, json, "mergedRows");
    }
    columns_free(&nodes);
    columns_free(&row_nodes);
    call_tree_free(&tree);
    return ok;
}

bool page_rows_write(struct page_rows *rows, struct json *json)
{
    return !rows->failed && columns_write(&rows->frames, json, "frames") &&
           columns_write(&rows->nodes, json, "nodes") &&
           columns_write(&rows->sites, json, "sites") && columns_write(&rows->rows, json, "rows") &&
           write_merged(rows, json);
}
