/* Profiles 0.7 seconds at two samples a second. */
#include <rtprof.h>

#include "host.h"

SITE void work(void)
{
    printf("work %f\n", burn(0.7));
}

int main(void)
{
    statprof(work, 2);
}
