/* Waits until a limit has ended its recording, and then prints what it can still notice of it. With
 * the argument "child" a forked child does the noticing, and with "api" it starts a profile too. */
#include "host.h"

#include <dirent.h>
#include <gc/gc_inline.h>
#include <rtprof.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LISTS = 2000,
    OBJECT_BYTES = 64
};

void **kept;
static int copies;

/* A snapshot's copy is made after marking, and is a child that only __WCLONE waits for. */
static void on_event(GC_EventType event)
{
    if (event == GC_EVENT_POST_START_WORLD)
        copies += waitpid(-1, NULL, __WCLONE) > 0;
    if (event == GC_EVENT_START && !kept)
        puts("collected_at_exit 1");
}

SITE void grow(size_t objects)
{
    for (size_t i = 0; i < objects; i++) {
        void **node = GC_MALLOC(OBJECT_BYTES);
        *node = kept;
        kept = node;
    }
}

/* With collection off, and a size that nothing else has, every list is a whole block. */
static int count_short_lists(void)
{
    int short_lists = 0;
    GC_disable();
    for (int i = 0; i < LISTS; i++) {
        void *list = NULL;
        size_t length = 0;
        GC_generic_malloc_many(256, GC_I_NORMAL, &list);
        for (; list; list = GC_NEXT(list))
            length++;
        short_lists += length < 4096 / 256;
    }
    GC_enable();
    return short_lists;
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += *entry->d_name != '.';
    closedir(tasks);
    return count;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    GC_set_handle_fork(1);
    GC_set_markers_count(1);
    GC_INIT();
    grow(1000);
    GC_gcollect();
    waitpid(-1, NULL, __WCLONE);
    usleep(1000 * (useconds_t)strtol(argv[2], NULL, 10));
    if (strcmp(argv[1], "child") == 0 && fork() != 0)
        return wait(NULL) < 0;
    GC_set_on_collection_event(on_event);
    for (size_t objects = 10000; objects < 100000; objects *= 2) {
        grow(objects);
        GC_gcollect();
    }
    printf("copies %d\nshort_lists %d\n", copies, count_short_lists());
    printf("counting %d\nthreads %d\n", rtprof_calls_wanted() != 0, count_threads());
    printf("lines %d\n", rtprof_lines_wanted());
    if (strcmp(argv[1], "api") == 0) {
        CHECK(rtprof_start(NULL) == RTPROF_OK);
        grow(500000);
        CHECK(rtprof_stop() == RTPROF_OK);
        printf("grown %zu\n", 500000 * GC_size(kept));
    }
    kept = NULL;
    return 0;
}
