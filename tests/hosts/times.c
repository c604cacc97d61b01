/* Spends CPU time in the way that its argument names, and prints the seconds that each
 * part took. */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

SITE void heavy(void)
{
    printf("heavy %f\n", burn(0.9));
}

SITE void light(void)
{
    printf("light %f\n", burn(0.3));
}

SITE void in_kernel(void)
{
    static char buffer[1 << 16];
    int fd = open("/dev/urandom", O_RDONLY);
    double start = thread_seconds();
    while (thread_seconds() - start < 0.8)
        CHECK(read(fd, buffer, sizeof buffer) > 0);
    printf("in_kernel %f\n", thread_seconds() - start);
}

SITE void *left(void *unused)
{
    printf("left %f\n", burn(0.7));
    return unused;
}

SITE void *right(void *unused)
{
    printf("right %f\n", burn(0.7));
    return unused;
}

SITE void *brief(void *total)
{
    *(double *)total += burn(0.002);
    return NULL;
}

static void run_threads(void)
{
    pthread_t one, other;
    pthread_create(&one, NULL, left, NULL);
    pthread_create(&other, NULL, right, NULL);
    pthread_join(one, NULL);
    pthread_join(other, NULL);
}

static void run_brief_threads(void)
{
    pthread_t thread;
    double total = 0;
    for (int i = 0; i < 300; i++) {
        pthread_create(&thread, NULL, brief, &total);
        pthread_join(thread, NULL);
    }
    printf("brief %f\n", total);
}

SITE void mark_in_parallel(void)
{
    void ***lists = GC_MALLOC(1000 * sizeof *lists);
    for (int i = 0; i < 1000000; i++) {
        void **node = GC_MALLOC(24);
        *node = lists[i % 1000];
        lists[i % 1000] = node;
    }
    GC_start_mark_threads();
    while (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - thread_seconds() < 0.5)
        GC_gcollect();
    KEEP(lists);
    printf("markers %f\n", seconds_on(CLOCK_PROCESS_CPUTIME_ID) - thread_seconds());
}

SITE void recurse(long depth)
{
    if (depth)
        recurse(depth - 1);
    else
        printf("recurse %f\n", burn(0.6));
    KEEP(depth);
}

int main(int argc, char **argv)
{
    setenv("GC_MARKERS", "3", 1);
    GC_INIT();
    if (argc < 2)
        heavy(), light();
    else if (strcmp(argv[1], "kernel") == 0)
        in_kernel(), light();
    else if (strcmp(argv[1], "threads") == 0)
        run_threads();
    else if (strcmp(argv[1], "brief") == 0)
        run_brief_threads();
    else if (strcmp(argv[1], "markers") == 0)
        mark_in_parallel();
    else
        recurse(strtol(argv[1], NULL, 10));
}
