/* allocate COUNT [malloc]: does nothing but allocate small objects, ten frames deep. */
#include "host.h"

SITE void allocate(long count, int by_malloc, int depth)
{
    if (depth > 0)
        allocate(count, by_malloc, depth - 1);
    for (long i = 0; depth == 0 && i < count; i++) {
        size_t size = 16 + (size_t)i % 4 * 16;
        void *object = by_malloc ? malloc(size) : GC_MALLOC(size);
        KEEP(object);
        if (by_malloc)
            free(object);
    }
    KEEP(depth);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    GC_INIT();
    /* The collector's smallest heap would make this a benchmark of collections. */
    GC_expand_hp(8 << 20);
    allocate(strtol(argv[1], NULL, 10), argc > 2, 5);
}
