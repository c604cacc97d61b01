/* Spends its time and its allocations in static functions, whose names a strip removes. */
#include "host.h"

#ifndef SECONDS
#define SECONDS 0.1
#endif

SITE void secret_work(void)
{
    burn(SECONDS);
}

SITE void secret_allocation(void)
{
    for (int i = 0; i < 2000; i++)
        KEEP(GC_MALLOC_ATOMIC(4000));
}

int main(void)
{
    GC_INIT();
    secret_work();
    secret_allocation();
    return 0;
}
