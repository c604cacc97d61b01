/* spin SECONDS STEPS: reads the clock without a pause. After SECONDS, it prints for each step the
 * share of the time that lay in gaps between two readings, when something else had the processor.
 */
#include <unistd.h>

#include "host.h"
#include "step.h"

static const double step_seconds = 0.05;
static const double shortest_gap_seconds = 0.5e-6;

SITE double share_in_gaps(double seconds)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    double last = start;
    double gaps = 0;
    while (last - start < seconds) {
        double now = seconds_on(CLOCK_MONOTONIC);
        if (now - last > shortest_gap_seconds)
            gaps += now - last;
        last = now;
    }
    return gaps / (last - start);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    GC_INIT();
    KEEP(share_in_gaps(strtod(argv[1], NULL)));
    for (long steps = strtol(argv[2], NULL, 10); steps > 0; steps--) {
        printf("taken %.7f\n", share_in_gaps(step_seconds));
        step_done();
        /* The benchmark stops it now, which must not count as a gap. */
        usleep(3000);
    }
}
