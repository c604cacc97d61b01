/* heap list|graph COUNT: builds a heap of COUNT objects, and times one plain collection and one
 * snapshot. Run it under rt-record. */
#include "host.h"

#include <rtprof.h>
#include <string.h>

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

/* Links the list in a random order, with two more edges from each node to anywhere: the worst case
 * for caches. */
static void tangle(size_t count)
{
    unsigned short seed[3] = {1, 2, 3};
    struct node **nodes = calloc(count, sizeof(struct node *));
    CHECK(nodes);
    size_t filled = 0;
    for (struct node *node = head; node; node = node->next) {
        size_t place = (size_t)nrand48(seed) % (filled + 1);
        nodes[filled++] = nodes[place];
        nodes[place] = node;
    }
    head = nodes[0];
    for (size_t i = 0; i < filled; i++) {
        nodes[i]->next = i + 1 < filled ? nodes[i + 1] : NULL;
        for (size_t edge = 0; edge < 2; edge++)
            nodes[i]->others[edge] = nodes[(size_t)nrand48(seed) % filled];
    }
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
        tangle((size_t)count);
    /* Neither timing should include sweeping what the building left. */
    GC_gcollect();
    double start = seconds_on(CLOCK_MONOTONIC);
    GC_gcollect();
    double collected = seconds_on(CLOCK_MONOTONIC);
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    printf("collection %.6f\nsnapshot %.6f\n", collected - start,
           seconds_on(CLOCK_MONOTONIC) - collected);
}
