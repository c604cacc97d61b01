/* Allocates from several sites, and prints the bytes that each got. Four share a size class, and
 * huge objects alternate with tiny ones. */
#include "host.h"

#include <gc/gc_inline.h>

#define DEFINE_SITE(name, allocation)                                                              \
    static size_t name##_bytes;                                                                    \
    SITE void name(void)                                                                           \
    {                                                                                              \
        name##_bytes += GC_size(allocation);                                                       \
    }

/* A free list of the host's own, as Nix keeps. */
static void *own_list;

static inline __attribute__((always_inline)) void *from_own_list(void)
{
    if (!own_list)
        own_list = GC_malloc_many(100);
    void *object = own_list;
    own_list = GC_NEXT(object);
    GC_NEXT(object) = NULL;
    return object;
}

DEFINE_SITE(first, GC_MALLOC(24))
DEFINE_SITE(second, GC_MALLOC(24))
DEFINE_SITE(third, GC_MALLOC(24))
DEFINE_SITE(fourth, GC_MALLOC(24))
DEFINE_SITE(tiny, GC_MALLOC_ATOMIC(4))
DEFINE_SITE(medium, GC_MALLOC(900))
DEFINE_SITE(huge, GC_MALLOC_ATOMIC(3000000))
DEFINE_SITE(off_page, GC_MALLOC_IGNORE_OFF_PAGE(50000))
DEFINE_SITE(listed, from_own_list())
DEFINE_SITE(listed_too, from_own_list())

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000000;
    GC_INIT();
    GC_expand_hp(16 << 20);
    if (getenv("INCREMENTAL"))
        GC_enable_incremental();
    for (long i = 0; i < rounds; i++) {
        first(), second(), third(), fourth(), tiny();
        if (i % 4 == 0)
            listed(), listed_too();
        if (i % 32 == 0)
            medium();
        if (i % 2000 == 0)
            off_page();
        if (i % 100000 == 0)
            huge();
    }
#define PRINT(name) printf(#name " %zu\n", name##_bytes)
    PRINT(first), PRINT(second), PRINT(third), PRINT(fourth), PRINT(tiny), PRINT(medium);
    PRINT(huge), PRINT(off_page), PRINT(listed), PRINT(listed_too);
    fprintf(stderr, "collections %lu\n", (unsigned long)GC_get_gc_no());
}
