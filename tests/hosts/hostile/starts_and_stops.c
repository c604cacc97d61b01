/* Starts and stops the profiler again and again beside a busy thread: nothing may grow, no late
 * signal may arrive, and everything is put back. */
#include <dirent.h>
#include <rtprof.h>
#include <stdatomic.h>

#include "hostile.h"

static atomic_bool is_done;
static volatile sig_atomic_t stray_signals;

static void count_stray(int number)
{
    stray_signals += number == SIGURG;
}

static long count_lines(const char *path)
{
    FILE *file = fopen(path, "r");
    long lines = 0;
    for (int byte; file && (byte = fgetc(file)) != EOF;)
        lines += byte == '\n';
    if (file)
        fclose(file);
    return lines;
}

static long count_resources(void)
{
    long count = count_lines("/proc/self/maps") + count_lines("/proc/self/timers");
    DIR *descriptors = opendir("/proc/self/fd");
    while (readdir(descriptors))
        count++;
    closedir(descriptors);
    return count;
}

static void cycle(int times)
{
    struct rtprof_options options = {.size = sizeof options, .hz = 10000, .output = ""};
    for (int i = 0; i < times; i++) {
        CHECK(rtprof_start(&options) == RTPROF_OK);
        make_garbage(100);
        burn(i % 50 ? 0 : 0.005);
        CHECK(rtprof_stop() == RTPROF_OK);
        if (i % 100 == 99)
            CHECK(rtprof_reset() == RTPROF_OK);
    }
}

static void *work(void *role)
{
    for (; role && !is_done; usleep(200))
        burn(0);
    if (role)
        return NULL;
    const char *times = getenv("STARTS");
    cycle(100);
    long before = count_resources();
    cycle(times ? (int)strtol(times, NULL, 10) : 200);
    CHECK(count_resources() <= before + 12);
    is_done = 1;
    return NULL;
}

int main(void)
{
    GC_INIT();
    GC_expand_hp(16 << 20);
    signal(SIGURG, count_stray);
    run_threads(2, work);
    CHECK(signal(SIGURG, SIG_DFL) == count_stray && !GC_get_on_collection_event());
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    printf("%d stray signals\n", stray_signals);
}
