/* Five sites that allocate equally. With an argument, one allocates twice as much, which raises the
 * total by a fifth. */
#include "host.h"

enum {
    OBJECTS = 200000
};

#define ALLOCATOR(name)                                                                            \
    SITE void name(int count)                                                                      \
    {                                                                                              \
        for (int i = 0; i < count; i++)                                                            \
            KEEP(GC_MALLOC(120));                                                                  \
    }

ALLOCATOR(read_orders)
ALLOCATOR(price_orders)
ALLOCATOR(sort_orders)
ALLOCATOR(render_orders)
ALLOCATOR(send_orders)

int main(int argc, char **argv)
{
    (void)argv;
    GC_INIT();
    read_orders(OBJECTS);
    price_orders(OBJECTS);
    sort_orders(OBJECTS);
    render_orders(argc > 1 ? 2 * OBJECTS : OBJECTS);
    send_orders(OBJECTS);
    return 0;
}
