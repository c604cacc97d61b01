/* After a quiet while, allocates OBJECTS large objects under a deep stack, with a pause of PAUSE
 * microseconds after every 32. Built with LINE_ROWS, it has the line table of a large program. */
#include <unistd.h>

#include "host.h"

#define QUOTED(text) #text
#define TEXT(macro) QUOTED(macro)

namespace shop
{

#ifdef LINE_ROWS
void all_the_other_code()
{
    __asm__ volatile(".rept " TEXT(LINE_ROWS) " / 2\n.loc 1 1\nnop\n.loc 1 2\nnop\n.endr");
}
#endif

template <typename Work> SITE void nested(int depth, const Work &work)
{
    if (depth)
        nested(depth - 1, work);
    else
        work();
    KEEP(depth);
}

SITE void burst(long objects, useconds_t pause)
{
    for (long i = 1; i <= objects; i++) {
        GC_FREE(GC_MALLOC_ATOMIC(16 << 20));
        if (i % 32 == 0)
            usleep(pause);
    }
}

} // namespace shop

int main(int, char **argv)
{
    GC_INIT();
    usleep(400000);
    double start = seconds_on(CLOCK_MONOTONIC);
    shop::nested(900,
                 [&] { shop::burst(strtol(argv[1], nullptr, 10), strtol(argv[2], nullptr, 10)); });
    printf("seconds %f\n", seconds_on(CLOCK_MONOTONIC) - start);
    fflush(stdout);
}
