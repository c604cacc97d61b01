/* allocate gc|malloc loop|tree STEPS COUNT: does nothing but allocate COUNT small objects a step.
 * The loop has one stack, ten frames deep. The tree has 32, and no two in a row are the same. */
#include <stdbool.h>
#include <string.h>

#include "host.h"
#include "step.h"

enum {
    LEVELS = 5
};

static bool by_malloc;

static inline __attribute__((always_inline)) void allocate(long number)
{
    size_t size = 16 + (size_t)number % 4 * 16;
    void *object = by_malloc ? malloc(size) : GC_MALLOC(size);
    KEEP(object);
    if (by_malloc)
        free(object);
}

SITE void loop(long count, int depth)
{
    if (depth > 0)
        loop(count, depth - 1);
    for (long i = 0; depth == 0 && i < count; i++)
        allocate(i);
    KEEP(depth);
}

SITE void tree(long number, int depth)
{
    if (depth == 0) {
        allocate(number);
        return;
    }
    tree(2 * number, depth - 1);
    tree(2 * number + 1, depth - 1);
    KEEP(depth);
}

int main(int argc, char **argv)
{
    CHECK(argc == 5);
    by_malloc = strcmp(argv[1], "malloc") == 0;
    bool is_loop = strcmp(argv[2], "loop") == 0;
    long count = strtol(argv[4], NULL, 10);
    CHECK(count % (1 << LEVELS) == 0);
    GC_INIT();
    /* The collector's smallest heap would make this a benchmark of collections. */
    GC_expand_hp(8 << 20);
    for (long steps = strtol(argv[3], NULL, 10); steps > 0; steps--) {
        if (is_loop)
            loop(count, LEVELS);
        for (long i = 0; !is_loop && i < count >> LEVELS; i++)
            tree(0, LEVELS);
        step_done();
    }
}
