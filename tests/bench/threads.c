/* threads COUNT: prints its resident bytes while that many threads, which have all worked, are
 * alive. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

static pthread_barrier_t have_worked;

/* Deep, so that the samples take much of the ring. */
SITE void work(double seconds, int depth)
{
    if (depth > 0)
        work(seconds, depth - 1);
    for (double start = thread_seconds(); depth == 0 && thread_seconds() - start < seconds;) {
        for (int i = 0; i < 1000; i++)
            KEEP(GC_MALLOC(16 + (size_t)i % 20 * 16));
        burn(0.001);
    }
    KEEP(depth);
}

static void *work_and_wait(void *unused)
{
    work(0.02, 50);
    pthread_barrier_wait(&have_worked);
    sleep(1000);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    unsigned count = (unsigned)strtol(argv[1], NULL, 10);
    GC_INIT();
    GC_expand_hp(32 << 20);
    work(1, 900);
    pthread_barrier_init(&have_worked, NULL, count + 1);
    pthread_t thread;
    for (unsigned i = 0; i < count; i++)
        CHECK(pthread_create(&thread, NULL, work_and_wait, NULL) == 0);
    pthread_barrier_wait(&have_worked);
    char line[128];
    FILE *statm = fopen("/proc/self/statm", "r");
    CHECK(statm && fgets(line, sizeof line, statm));
    printf("resident %ld\n", strtol(strchr(line, ' '), NULL, 10) * getpagesize());
    fclose(statm);
}
