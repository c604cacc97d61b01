/* Three lists from GC_malloc_many of one size, refilled at one place, as Nix keeps them. The loop's
 * period divides the length of a list. Prints each site's bytes. */
#include <gc/gc.h>
#include <stdio.h>
#include <stdlib.h>

static void *lists[3];
static size_t bytes[4];

static __attribute__((noinline)) void *take(int list)
{
    if (!lists[list])
        lists[list] = GC_malloc_many(24);
    void *object = lists[list];
    lists[list] = GC_NEXT(object);
    GC_NEXT(object) = NULL;
    return object;
}

#define SITE(name, index, list)                                                                    \
    static __attribute__((noinline)) void name(int count)                                          \
    {                                                                                              \
        while (count--)                                                                            \
            bytes[index] += GC_size(take(list));                                                   \
    }

SITE(busy_first, 0, 0)
SITE(busy_second, 1, 0)
SITE(slower, 2, 1)
SITE(rare, 3, 2)

int main(int argc, char **argv)
{
    GC_INIT();
    for (long round = argc > 1 ? atol(argv[1]) : 0; round > 0; round--) {
        busy_first(8);
        slower(4);
        busy_second(24);
        rare(round % 4 == 0);
    }
    printf("busy_first %zu\nbusy_second %zu\nslower %zu\nrare %zu\n", bytes[0], bytes[1], bytes[2],
           bytes[3]);
    return 0;
}
