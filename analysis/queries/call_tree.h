/* A measure's stacks merged by function, and the flat statistics that follow from them. Nothing
 * here recurses, since stacks may be tens of thousands deep. */
#ifndef ANALYSIS_QUERIES_CALL_TREE_H
#define ANALYSIS_QUERIES_CALL_TREE_H

#include "analysis/model/frames.h"

/* Node 0 is the root, which has no function. Children come after their parents, and are linked in
 * order of falling total. Those without samples are not linked. */
struct call_node {
    uint32_t function, parent, first_child, next_sibling;
    uint32_t depth;
    double self, total;
    double self_objects, self_variance;
    uint64_t self_samples, total_samples;
};

struct call_tree {
    ARRAY(struct call_node) nodes;
    ARRAY(uint32_t) row_nodes; /* where each of the measure's rows ends */
    bool has_folded;           /* the style's `collapse` made a difference */
};

bool call_tree_build(struct call_tree *tree, const struct profile *profile,
                     const struct measure *measure, struct frame_style style);
void call_tree_free(struct call_tree *tree);

/* The node after `node` in depth-first order, or 0 at the end. Without `descend`, its children are
 * passed over. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend);

/* A function counts once per stack, so `total` never exceeds the measure's. */
struct function_cost {
    uint32_t function;
    double self, total;
    double self_objects, self_variance;
    uint64_t self_samples, total_samples;
};

typedef ARRAY(struct function_cost) function_costs;

/* Sorted by self, then total. Includes functions that have only a count of calls. */
bool function_costs_of_tree(function_costs *costs, const struct profile *profile,
                            const struct call_tree *tree);
bool function_costs_build(function_costs *costs, const struct profile *profile,
                          const struct measure *measure, struct frame_style style);

#endif
