/* heap list|graph COUNT: builds a heap of COUNT objects, and times one plain collection and one
 * snapshot. Run it under rt-record. */
#include "host.h"

#include <rtprof.h>
#include <string.h>

/* The random edges come first, so that a depth-first walk does not just follow the list. */
struct node {
    struct node *others[2], *next;
};

struct node *head;

SITE void build_list(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct node *node = GC_MALLOC(sizeof *node);
        CHECK(node);
        node->next = head;
        head = node;
    }
}

/* Two more edges from each node, to anywhere: the worst case for caches. */
static void add_random_edges(size_t count)
{
    unsigned short seed[3] = {1, 2, 3};
    struct node **nodes = calloc(count, sizeof(struct node *));
    CHECK(nodes);
    size_t filled = 0;
    for (struct node *node = head; node; node = node->next)
        nodes[filled++] = node;
    for (struct node *node = head; node; node = node->next)
        for (size_t i = 0; i < 2; i++)
            node->others[i] = nodes[(size_t)nrand48(seed) % count];
    free(nodes);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    int is_graph = strcmp(argv[1], "graph") == 0;
    long count = strtol(argv[2], NULL, 10);
    CHECK(count > 0 && (is_graph || strcmp(argv[1], "list") == 0));
    GC_INIT();
    build_list((size_t)count);
    if (is_graph)
        add_random_edges((size_t)count);
    /* Neither timing should include sweeping what the building left. */
    GC_gcollect();
    double start = seconds_on(CLOCK_MONOTONIC);
    GC_gcollect();
    double collected = seconds_on(CLOCK_MONOTONIC);
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    printf("collection %.6f\nsnapshot %.6f\n", collected - start,
           seconds_on(CLOCK_MONOTONIC) - collected);
}
