/* A moment of everything that a profile can hold, so that the fuzzers' seeds are rich and small. */
#include <pthread.h>
#include <rtprof.h>
#include <unistd.h>

#include "host.h"

struct pair {
    struct pair *next;
    char payload[4000];
};

struct pair *kept;

SITE struct pair *make_list(int length)
{
    struct pair *pair = GC_MALLOC(sizeof *pair);
    pair->next = length > 1 ? make_list(length - 1) : NULL;
    return pair;
}

SITE void *work(void *unused)
{
    rtprof_label_set("type", "pair");
    rtprof_annotation_begin("request");
    for (int round = 0; round < 4; round++) {
        kept = make_list(3);
        KEEP(GC_MALLOC_ATOMIC(200000));
        GC_FREE(GC_MALLOC(100000));
        burn(0.002);
    }
    rtprof_line_count(rtprof_line_define("work", "seed.scm", 1, 2), 3);
    rtprof_annotation_end();
    GC_gcollect();
    return unused;
}

int main(void)
{
    pthread_t thread;
    GC_INIT();
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    usleep(10000);
    work(NULL);
    return 0;
}
