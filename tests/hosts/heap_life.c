/* Snapshots in the life of a program: asked for, failing, and beside finalizers and children. */
#include "host.h"

#include <errno.h>
#include <rtprof.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OBJECTS = 1000
};

void **kept;
static int finalized, child_signals;

SITE void grow(size_t objects)
{
    for (size_t i = 0; i < objects; i++) {
        void **node = GC_MALLOC(24);
        *node = kept;
        kept = node;
    }
}

static void ask(void)
{
    CHECK(rtprof_heap_snapshot() == RTPROF_ERROR_STATE);
    CHECK(strstr(rtprof_error_message(), "rtprof_start"));
    CHECK(rtprof_start(NULL) == RTPROF_OK);
    grow(100000);
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    GC_disable();
    CHECK(rtprof_heap_snapshot() == RTPROF_ERROR_STATE);
    GC_enable();
    grow(100000);
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    CHECK(rtprof_stop() == RTPROF_OK);
}

/* Every link is cut, so that a stale word keeps one node and not the rest. */
static void shrink(void)
{
    CHECK(rtprof_start(NULL) == RTPROF_OK);
    grow(200000);
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    for (void **node; (node = kept); *node = NULL)
        kept = *node;
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    CHECK(rtprof_stop() == RTPROF_OK);
}

static void count_finalized(void *object, void *data)
{
    (void)object, (void)data;
    finalized++;
    (void)!write(STDOUT_FILENO, ".", 1);
}

static void count_child_signal(int number)
{
    child_signals += number == SIGCHLD;
}

SITE void drop_objects(GC_hidden_pointer *links)
{
    for (int i = 0; i < OBJECTS; i++) {
        void *object = GC_MALLOC(64);
        GC_REGISTER_FINALIZER(object, count_finalized, NULL, NULL, NULL);
        links[i] = GC_HIDE_POINTER(object);
        GC_GENERAL_REGISTER_DISAPPEARING_LINK((void **)&links[i], object);
    }
}

/* The second batch is still waiting at exit, and must never be finalized. */
static void finalize(void)
{
    static GC_hidden_pointer links[2][OBJECTS];
    int cleared = 0;
    signal(SIGCHLD, count_child_signal);
    GC_disable();
    drop_objects(links[0]);
    GC_enable();
    for (int i = 0; i < 3; i++) {
        grow(50000);
        GC_gcollect();
    }
    GC_invoke_finalizers();
    for (int i = 0; i < OBJECTS; i++)
        cleared += !links[0][i];
    CHECK(wait(NULL) == -1 && errno == ECHILD && !child_signals);
    printf("\nfinalized %d\ncleared %d\n", finalized, cleared);
    fflush(stdout);
    GC_disable();
    drop_objects(links[1]);
    GC_enable();
}

/* The snapshot's process inherits the limit. */
static void starve(int resource, rlim_t amount)
{
    struct rlimit usual;
    grow(500000);
    CHECK(getrlimit(resource, &usual) == 0);
    CHECK(setrlimit(resource, &(struct rlimit){amount, usual.rlim_max}) == 0);
    rtprof_heap_snapshot();
    CHECK(setrlimit(resource, &usual) == 0);
    grow(1000);
    puts("went on");
}

/* Allocates a little for each line that it reads, and nothing in between. */
static void serve(void)
{
    char line[80];
    grow(100000);
    while (puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin))
        for (int i = 0; i < 200; i++)
            KEEP(GC_MALLOC(24));
}

static void become_another(const char *self)
{
    bool records_itself = !getenv("RTPROF_RECORDER");
    CHECK(!records_itself || rtprof_start(NULL) == RTPROF_OK);
    grow(1000000);
    CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    execl(self, self, "childless", NULL);
    CHECK(!"execl");
}

int main(int argc, char **argv)
{
    GC_INIT();
    CHECK(argc == 2);
    if (strcmp(argv[1], "ask") == 0)
        ask();
    else if (strcmp(argv[1], "shrink") == 0)
        shrink();
    else if (strcmp(argv[1], "finalize") == 0)
        finalize();
    else if (strcmp(argv[1], "no-memory") == 0)
        starve(RLIMIT_AS, 1);
    else if (strcmp(argv[1], "no-file") == 0)
        starve(RLIMIT_FSIZE, 4096);
    else if (strcmp(argv[1], "no-descriptor") == 0)
        starve(RLIMIT_NOFILE, 2);
    else if (strcmp(argv[1], "exec") == 0)
        become_another(argv[0]);
    else if (strcmp(argv[1], "childless") == 0)
        CHECK(waitpid(-1, NULL, __WALL) == -1 && errno == ECHILD);
    else
        serve();
    return 0;
}
