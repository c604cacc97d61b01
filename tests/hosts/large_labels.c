/* Works under a set of labels that takes more than 4096 bytes. */
#include <rtprof.h>
#include <string.h>

#include "host.h"

SITE void work(void)
{
    printf("work %f\n", burn(0.6));
}

int main(void)
{
    char text[RTPROF_MAX_LABEL_BYTES + 1] = {0};
    for (int i = 0; i < RTPROF_MAX_LABELS; i++) {
        memset(text, 'a' + i, RTPROF_MAX_LABEL_BYTES);
        CHECK(rtprof_label_set(text, text) == RTPROF_OK);
    }
    /* The sets on the way there fit the ring only one at a time, and each costs a sample. */
    burn(0.3);
    work();
}
