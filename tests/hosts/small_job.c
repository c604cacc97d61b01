/* A little of everything that the recorder handles, the same in every run. */
#include <rtprof.h>

#include "host.h"

static void *kept[20];

SITE void keep(int index)
{
    kept[index] = GC_MALLOC(4000);
}

SITE void drop(void)
{
    KEEP(GC_MALLOC_ATOMIC(8000));
}

int main(void)
{
    GC_INIT();
    rtprof_label_set("job", "small");
    for (int i = 0; i < 20; i++)
        keep(i), drop();
    GC_gcollect();
    KEEP(kept);
    puts("done");
}
