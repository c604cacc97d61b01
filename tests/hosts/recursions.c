/* recursions SHAPE DEPTH: allocates, computes and sleeps under a deep recursion, which two callers
 * enter in turn. Prints each call that it made, and how many objects each caller got. */
#include "scenarios.h"

#include <rtprof.h>
#include <stdbool.h>

enum {
    KINDS = 4,
    OBJECT_BYTES = 4000
};

typedef void step(long left);
SITE step north, east, south, west, halfway;
static step *const steps[KINDS] = {north, east, south, west};
static unsigned short seed[3] = {7, 8, 9};
static const char *shape;
static long depth;
static bool has_called[KINDS][KINDS];

SITE void bottom(void)
{
    rtprof_annotation_begin("inner note");
    KEEP(GC_MALLOC(OBJECT_BYTES));
    burn(0.05);
    sleep_for(0.15);
    rtprof_annotation_end();
}

/* At random, no kind calls its opposite. */
static int kind_after(int kind)
{
    if (*shape == 's')
        return kind;
    return (kind + (*shape == 'c' ? 1 : KINDS - 1 + (int)(nrand48(seed) % 3))) % KINDS;
}

SITE step *step_after(int kind, long left)
{
    if (left == depth / 2)
        return halfway;
    int next = kind_after(kind);
    has_called[kind][next] = true;
    return steps[next];
}

#define STEP(name, kind)                                                                           \
    SITE void name(long left)                                                                      \
    {                                                                                              \
        if (left)                                                                                  \
            step_after(kind, left)(left - 1);                                                      \
        else                                                                                       \
            bottom();                                                                              \
        KEEP(left);                                                                                \
    }

STEP(north, 0)
STEP(east, 1)
STEP(south, 2)
STEP(west, 3)

SITE void halfway(long left)
{
    north(left);
    KEEP(left);
}

SITE void descend(const char *name, int times)
{
    for (int i = 0; i < times; i++)
        north(depth);
    printf("%s %d\n", name, times);
}

SITE void often(void)
{
    rtprof_annotation_begin("outer note");
    descend("often", 3);
    rtprof_annotation_end();
}

SITE void seldom(void)
{
    descend("seldom", 1);
    KEEP(0);
}

SITE void *run_both(void *unused)
{
    often();
    seldom();
    KEEP(0);
    return unused;
}

int main(int argc, char **argv)
{
    static const char *const names[KINDS] = {"north", "east", "south", "west"};
    CHECK(argc == 3);
    shape = argv[1];
    depth = strtol(argv[2], NULL, 10);
    GC_INIT();
    GC_disable();
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setstacksize(&attributes, (size_t)(depth + 10000) * 128) == 0 &&
          pthread_create(&thread, &attributes, run_both, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
    for (int i = 0; i < KINDS * KINDS; i++)
        if (has_called[i / KINDS][i % KINDS])
            printf("call %s %s\n", names[i / KINDS], names[i % KINDS]);
}
