/* Dominators against their definition, and on shapes that would overflow a stack or take
 * quadratic time. */
#include <string.h>

#include "analysis/heap/dominators.h"
#include "tests/unit/unit.h"

enum {
    MAX_SMALL_NODES = 60,
    RANDOM_GRAPHS = 2000,
    MAX_LARGE_NODES = 2000,
    LARGE_GRAPHS = 40,
};

static void begin_node(struct graph *graph)
{
    assert_true(ARRAY_PUSH(&graph->first_edges, (uint32_t)graph->edges.count));
}

static void add_edge(struct graph *graph, uint32_t target)
{
    assert_true(ARRAY_PUSH(&graph->edges, edge_to(target, false)));
}

static uint32_t draw(uint64_t *seed, uint32_t limit)
{
    return (uint32_t)random_below(seed, limit);
}

/* Half the edges lead to a near node, which makes deep trees and loops. */
static struct graph random_graph(uint64_t seed, uint32_t most_nodes)
{
    struct graph graph = {0};
    uint32_t count = 1 + draw(&seed, most_nodes), most_edges = 1 + draw(&seed, 4);
    for (uint32_t node = 0; node < count; node++) {
        begin_node(&graph);
        for (uint32_t left = !node + draw(&seed, most_edges + 1); left > 0; left--)
            add_edge(&graph, draw(&seed, 2) ? draw(&seed, count) : (node + draw(&seed, 3)) % count);
    }
    begin_node(&graph);
    return graph;
}

/* One bit for each node that node 0 reaches without passing `removed`. */
static uint64_t reached_without(const struct graph *graph, uint32_t removed)
{
    uint64_t reached = removed != 0;
    for (uint64_t before = 0; before != reached;) {
        before = reached;
        for (uint32_t node = 0; node < graph_node_count(graph); node++) {
            struct edge_row row = edges_of(graph, node);
            ARRAY_EACH(edge, &row)
                if (reached >> node & 1 && edge_target(*edge) != removed)
                    reached |= UINT64_C(1) << edge_target(*edge);
        }
    }
    return reached;
}

static uint32_t immediate_dominator(const struct numbering *dominators, uint32_t node)
{
    uint32_t parent = dominators->parents[dominators->numbers[node]];
    return parent ? dominators->nodes[parent] : NO_NODE;
}

static uint64_t dominated_by(const struct numbering *dominators, uint32_t dominator)
{
    uint64_t nodes = 0;
    for (uint32_t number = 1; number <= dominators->count; number++) {
        uint32_t node = dominators->nodes[number], above = immediate_dominator(dominators, node);
        if (node == dominator || (above != NO_NODE && nodes >> above & 1))
            nodes |= UINT64_C(1) << node;
    }
    return nodes;
}

static void a_node_dominates_what_is_lost_without_it(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < RANDOM_GRAPHS; seed++) {
        struct graph graph = random_graph(seed << 32, MAX_SMALL_NODES);
        struct graph used_up = random_graph(seed << 32, MAX_SMALL_NODES);
        struct numbering dominators;
        assert_true(dominators_find(&used_up, 0, &dominators));
        uint64_t all = reached_without(&graph, NO_NODE);
        for (uint32_t node = 0; node < graph_node_count(&graph); node++)
            assert_int_equal(dominated_by(&dominators, node), all & ~reached_without(&graph, node));
        graph_free(&graph);
        numbering_free(&dominators);
    }
}

/* Whether node 0 reaches each node without passing `removed`. */
static void mark_reached(const struct graph *graph, uint32_t removed, bool *is_reached)
{
    uint32_t queue[MAX_LARGE_NODES] = {0}, queued = 1;
    memset(is_reached, 0, MAX_LARGE_NODES * sizeof *is_reached);
    is_reached[0] = true;
    for (uint32_t done = 0; done < queued; done++) {
        struct edge_row row = edges_of(graph, queue[done]);
        ARRAY_EACH(edge, &row) {
            uint32_t target = edge_target(*edge);
            if (target != removed && !is_reached[target])
                queue[queued++] = target;
            is_reached[target] = target != removed;
        }
    }
}

/* These span several batches of edges, and several levels of minima. */
static void so_it_does_in_larger_graphs(void **state)
{
    static bool is_reached[MAX_LARGE_NODES], is_dominated[MAX_LARGE_NODES + 1];
    (void)state;
    for (uint64_t seed = 0; seed < LARGE_GRAPHS; seed++) {
        struct graph graph = random_graph(seed << 32, MAX_LARGE_NODES);
        struct graph used_up = random_graph(seed << 32, MAX_LARGE_NODES);
        struct numbering tree;
        assert_true(dominators_find(&used_up, 0, &tree));
        for (uint32_t removed = 2; removed <= tree.count; removed++) {
            mark_reached(&graph, tree.nodes[removed], is_reached);
            for (uint32_t number = 1; number <= tree.count; number++) {
                is_dominated[number] = number == removed || is_dominated[tree.parents[number]];
                assert_true(is_dominated[number] != is_reached[tree.nodes[number]]);
            }
        }
        graph_free(&graph);
        numbering_free(&tree);
    }
}

/* The last node points back at the second, so that one edge spans the whole list. */
static void a_list_of_ten_million_needs_no_deep_stack(void **state)
{
    const uint32_t count = 10000000;
    struct graph graph = {0};
    struct numbering dominators;
    (void)state;
    for (uint32_t node = 0; node < count; node++) {
        begin_node(&graph);
        add_edge(&graph, node + 1 < count ? node + 1 : 1);
    }
    begin_node(&graph);
    assert_true(dominators_find(&graph, 0, &dominators));
    for (uint32_t node = 1; node < count; node++)
        assert_int_equal(immediate_dominator(&dominators, node), node - 1);
    numbering_free(&dominators);
}

static void leaves_shared_by_both_ends_of_a_list(void **state)
{
    const uint32_t length = 500000, leaves = 500000;
    struct graph graph = {0};
    struct numbering dominators;
    (void)state;
    for (uint32_t node = 0; node < length + leaves; node++) {
        begin_node(&graph);
        if (node + 1 < length)
            add_edge(&graph, node + 1);
        for (uint32_t leaf = 0; (node == 0 || node + 1 == length) && leaf < leaves; leaf++)
            add_edge(&graph, length + leaf);
    }
    begin_node(&graph);
    assert_true(dominators_find(&graph, 0, &dominators));
    for (uint32_t leaf = 0; leaf < leaves; leaf++)
        assert_int_equal(immediate_dominator(&dominators, length + leaf), 0);
    numbering_free(&dominators);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_dominates_what_is_lost_without_it),
        cmocka_unit_test(so_it_does_in_larger_graphs),
        cmocka_unit_test(a_list_of_ten_million_needs_no_deep_stack),
        cmocka_unit_test(leaves_shared_by_both_ends_of_a_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
