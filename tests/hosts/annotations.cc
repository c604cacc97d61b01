// Leaves annotations by exceptions, more often than they can nest.
#include <rtprof.h>

#include "host.h"

extern "C" {

SITE double work(double seconds)
{
    return burn(seconds);
}

SITE void *fail(void *)
{
    work(0.001);
    throw 1;
}

SITE void abandon(void)
{
    CHECK(rtprof_annotation_begin("abandoned") == RTPROF_OK);
    rtprof_annotate("closure", fail, nullptr);
    rtprof_annotation_end();
}
}

int main()
{
    rtprof_annotation_begin("kept");
    for (int i = 0; i < 2 * RTPROF_MAX_ANNOTATIONS; i++) {
        try {
            abandon();
        } catch (int) {
            work(0.001);
        }
    }
    CHECK(rtprof_annotation_end() == RTPROF_OK);
    CHECK(rtprof_annotation_end() == RTPROF_ERROR_STATE);
    work(0.05);
}
