/* visited COUNT: holds a list of COUNT objects, and answers each letter of its input with seconds:
 * "c" of a collection, "w" of CPU time for some work, and "g" of the longest gap in its running
 * until the next letter. */
#include "host.h"

#include <poll.h>
#include <unistd.h>

void **head;

static double now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static double collect(void)
{
    double start = now();
    GC_gcollect();
    return now() - start;
}

static double work(void)
{
    double start = thread_seconds();
    for (int i = 0; i < 1000000; i++) {
        void *block = malloc(16 + (size_t)i % 200);
        KEEP(block);
        KEEP(GC_MALLOC(16 + (size_t)i % 200));
        free(block);
    }
    return thread_seconds() - start;
}

static double longest_gap(void)
{
    double longest = 0;
    for (double last = now(); poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0;) {
        double gap = now() - last;
        longest = gap > longest ? gap : longest;
        last += gap;
    }
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 1);
    return longest;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    GC_INIT();
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        void **node = GC_MALLOC(3 * sizeof *node);
        *node = head;
        head = node;
    }
    for (char letter; read(STDIN_FILENO, &letter, 1) == 1; fflush(stdout))
        printf("%.6f\n", letter == 'c' ? collect() : letter == 'w' ? work() : longest_gap());
}
