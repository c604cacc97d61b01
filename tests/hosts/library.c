/* A library with one function, named by -DNAME, that computes and allocates. */
#include "host.h"

void NAME(void);

void NAME(void)
{
    GC_INIT();
    for (int i = 0; i < 500000; i++)
        KEEP(GC_MALLOC(100));
    KEEP(burn(0.1) > 0);
}
