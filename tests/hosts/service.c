/* A long-running service: keeps some objects for good, and works a little until a file named "stop"
 * appears. With the argument "daemon" it does so in the background, and reports to a file. */
#include <string.h>
#include <unistd.h>

#include "host.h"

enum {
    KEPT_OBJECTS = 256,
    OBJECT_BYTES = 32 << 10,
    MAX_SECONDS = 150,
};

void *kept[KEPT_OBJECTS];

SITE void keep_for_good(void)
{
    for (int i = 0; i < KEPT_OBJECTS; i++)
        kept[i] = GC_MALLOC_ATOMIC(OBJECT_BYTES);
}

SITE void serve_request(void)
{
    for (int i = 0; i < 16; i++)
        KEEP(GC_MALLOC_ATOMIC(OBJECT_BYTES));
    burn(0.002);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "daemon") == 0)
        CHECK(daemon(1, 0) == 0 && freopen("daemon.txt", "w", stdout));
    GC_INIT();
    keep_for_good();
    GC_gcollect();
    double start = seconds_on(CLOCK_MONOTONIC);
    while (access("stop", F_OK) != 0 && seconds_on(CLOCK_MONOTONIC) - start < MAX_SECONDS) {
        serve_request();
        usleep(10000);
    }
    printf("kept_bytes %d\n", KEPT_OBJECTS * OBJECT_BYTES);
    printf("allocated_bytes %zu\n", GC_get_total_bytes());
    printf("cpu_seconds %f\n", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
