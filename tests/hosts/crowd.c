/* Starts CHILDREN processes that are all alive at once, each with one large object. They end when a
 * file named "end" appears, and are not reaped; the parent ends at one named "stop". It waits for
 * "more" before it starts the second half. With "starved", the last child has no descriptor left.
 */
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host.h"

static void wait_for_file(const char *name)
{
    for (int i = 0; i < 12000 && access(name, F_OK) != 0; i++)
        usleep(10000);
}

SITE void in_child(void)
{
    KEEP(GC_MALLOC_ATOMIC(1 << 20));
}

static void start_children(int count, const int hangup[2], bool is_last_starved)
{
    int ready[2];
    char byte;
    CHECK(pipe(ready) == 0);
    for (int i = 0; i < count; i++) {
        if (is_last_starved && i == count - 1)
            CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
        pid_t child = fork();
        CHECK(child >= 0);
        if (child)
            continue;
        in_child();
        close(hangup[1]);
        close(ready[1]);
        _exit(read(hangup[0], &byte, 1) != 0);
    }
    close(ready[1]);
    CHECK(read(ready[0], &byte, 1) == 0);
    close(ready[0]);
    printf("started %d\n", count);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    int hangup[2];
    int half = (int)strtol(argv[1], NULL, 10) / 2;
    GC_set_markers_count(1);
    GC_INIT();
    CHECK(pipe(hangup) == 0);
    start_children(half, hangup, false);
    wait_for_file("more");
    start_children(half, hangup, argc > 2 && strcmp(argv[2], "starved") == 0);
    wait_for_file("end");
    close(hangup[1]);
    wait_for_file("stop");
    return 0;
}
