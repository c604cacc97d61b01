/* Uses the C API in the way that its argument names. */
#include <pthread.h>
#include <rtprof.h>
#include <setjmp.h>
#include <string.h>

#include "host.h"

static int calls;
static jmp_buf escape;

SITE void *churn(void)
{
    for (GC_word first = GC_get_gc_no(); GC_get_gc_no() - first < 20;)
        KEEP(GC_MALLOC(64));
    calls++;
    return &calls;
}

SITE void *compute(void)
{
    KEEP(burn(0.15) > 0);
    calls++;
    return &calls;
}

SITE void *tail_calls(void)
{
    return compute();
}

SITE void returns_nothing(void)
{
    KEEP(compute());
}

SITE void *helper_thread(void *unused)
{
    KEEP(compute());
    return unused;
}

SITE void *starts_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, helper_thread, NULL);
    pthread_join(thread, NULL);
    return NULL;
}

static const char *way_out;

SITE void *leaves(void)
{
    compute();
    if (strcmp(way_out, "exit") == 0)
        exit(7);
    if (strcmp(way_out, "longjmp") == 0)
        longjmp(escape, 1);
    pthread_exit(NULL);
}

static void *profile_leaving(void *unused)
{
    statprof(leaves, 1000);
    return unused;
}

static void leave_by(const char *way)
{
    pthread_t thread;
    way_out = way;
    if (strcmp(way, "pthread_exit") == 0) {
        pthread_create(&thread, NULL, profile_leaving, NULL);
        pthread_join(thread, NULL);
    } else if (!setjmp(escape)) {
        profile_leaving(NULL);
    }
    CHECK(!rtprof_active());
    statprof(compute, 1000);
}

SITE void *nests(void)
{
    return statprof(compute, 1000);
}

static void collect(void)
{
    GC_word first = GC_get_gc_no();
    CHECK(gcprof(churn, 3) == &calls);
    printf("collections %lu\n", (unsigned long)(GC_get_gc_no() - first));
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    GC_INIT();
    if (strcmp(mode, "gcprof") == 0)
        collect();
    else if (strcmp(mode, "statprof") == 0)
        CHECK(statprof(tail_calls, argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1000) == &calls);
    else if (strcmp(mode, "void") == 0)
        CHECK(statprof(returns_nothing, 1000) == NULL);
    else if (strcmp(mode, "thread") == 0)
        statprof(starts_thread, 1000);
    else if (strcmp(mode, "nested") == 0)
        CHECK(statprof(nests, 1000) == &calls);
    else if (strcmp(mode, "no-loop") == 0)
        gcprof(churn, 0);
    else
        leave_by(mode);
    printf("calls %d\n", calls);
}
