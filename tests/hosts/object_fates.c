/* Objects with every kind of fate. The argument names the scene; each prints the bytes it keeps. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

enum {
    MB = 1000000,
    NODE_BYTES = 1000,
    TABLE_SLOTS = 8000
};

struct node {
    struct node *next;
};

static struct node *leaked;
static void *table[TABLE_SLOTS];
static size_t leaked_bytes;
static int finalized;

SITE void leak(size_t bytes)
{
    for (size_t end = leaked_bytes + bytes; leaked_bytes < end; leaked_bytes += GC_size(leaked)) {
        struct node *node = GC_MALLOC(NODE_BYTES);
        node->next = leaked;
        leaked = node;
    }
}

SITE void churn(size_t bytes)
{
    for (size_t i = 0; i < bytes / 200; i++)
        KEEP(GC_MALLOC_ATOMIC(200));
}

/* Of the leak's size, so that the leak takes over their slots. */
SITE void freed_by_hand(size_t bytes)
{
    for (size_t i = 0; i < bytes / NODE_BYTES; i++)
        GC_FREE(GC_MALLOC(NODE_BYTES));
}

SITE size_t fill_table(size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        table[i % TABLE_SLOTS] = GC_MALLOC_ATOMIC(NODE_BYTES);
    return count * GC_size(table[first % TABLE_SLOTS]);
}

static void scene_leak(void)
{
    for (int round = 0; round < 64; round++) {
        leak(MB);
        churn((size_t)10 * MB);
        freed_by_hand(MB);
    }
    GC_gcollect();
    printf("leak %zu\n", leaked_bytes);
}

/* A leak beside a cache of constant size, with a collection after each of the equal rounds. */
static void scene_cache(void)
{
    fill_table(0, TABLE_SLOTS);
    for (size_t round = 0; round < 100; round++) {
        leak(MB / 10);
        fill_table(round * 1000, 1000);
        GC_gcollect();
        usleep(5000);
    }
    printf("leak %zu\n", leaked_bytes);
}

static void scene_peak(void)
{
    printf("fill_table %zu\n", fill_table(0, TABLE_SLOTS));
    GC_gcollect();
    printf("peak %zu\n", (size_t)GC_get_gc_no());
    usleep(20000);
    memset(table, 0, sizeof table);
    GC_gcollect();
    usleep(20000);
    leak(MB);
    for (int i = 0; i < 3; i++)
        GC_gcollect();
    printf("leak %zu\nlast %zu\n", leaked_bytes, (size_t)GC_get_gc_no());
    GC_disable();
    size_t before = GC_get_total_bytes();
    churn((size_t)2 * MB);
    printf("since %zu\n", GC_get_total_bytes() - before);
}

SITE size_t uncollectable(void)
{
    size_t bytes = 0;
    for (int i = 0; i < 100; i++)
        bytes += GC_size(GC_MALLOC_UNCOLLECTABLE(NODE_BYTES));
    return bytes;
}

SITE void uncollectable_freed(void)
{
    for (int i = 0; i < 100; i++)
        GC_FREE(GC_MALLOC_UNCOLLECTABLE(NODE_BYTES));
}

SITE void before_realloc(void **slots)
{
    for (int i = 0; i < 100; i++)
        slots[i] = GC_MALLOC(NODE_BYTES);
}

SITE size_t after_realloc(void **slots)
{
    size_t bytes = 0;
    for (int i = 0; i < 100; i++) {
        slots[i] = GC_REALLOC(slots[i], (size_t)10 * NODE_BYTES);
        bytes += GC_size(slots[i]);
    }
    return bytes;
}

SITE void freed_late(void **slots)
{
    for (int i = 0; i < 100; i++)
        slots[i] = GC_MALLOC(NODE_BYTES);
}

static void finalize(void *object, void *slot)
{
    finalized++;
    if (slot)
        *(void **)slot = object;
}

SITE void finalized_and_gone(void)
{
    for (int i = 0; i < 100; i++)
        GC_REGISTER_FINALIZER(GC_MALLOC(NODE_BYTES), finalize, NULL, NULL, NULL);
}

SITE size_t resurrected(void **slots)
{
    size_t bytes = 0;
    for (int i = 0; i < 100; i++) {
        void *object = GC_MALLOC(NODE_BYTES);
        GC_REGISTER_FINALIZER(object, finalize, &slots[i], NULL, NULL);
        bytes += GC_size(object);
    }
    return bytes;
}

static void scene_fates(void)
{
    printf("uncollectable %zu\n", uncollectable());
    uncollectable_freed();
    before_realloc(table);
    printf("after_realloc %zu\n", after_realloc(table));
    freed_late(table + 100);
    finalized_and_gone();
    printf("resurrected %zu\n", resurrected(table + 200));
    for (int i = 0; i < 4; i++) {
        GC_gcollect();
        GC_invoke_finalizers();
    }
    printf("finalized %d\nfreed_late %zu\n", finalized, 100 * GC_size(table[100]));
    for (int i = 100; i < 200; i++)
        GC_FREE(table[i]);
}

static void scene_fork(void)
{
    pid_t child = fork();
    if (child == 0)
        printf("fill_table %zu\n", fill_table(0, 2000));
    else
        leak(MB);
    GC_gcollect();
    if (child != 0) {
        CHECK(waitpid(child, NULL, 0) == child);
        printf("leak %zu\n", leaked_bytes);
    }
}

SITE void trigger(void)
{
    GC_gcollect();
    KEEP(0);
}

/* The collections are all triggered by one function, and all caused by two others. */
static void scene_blame(void)
{
    for (int round = 0; round < 20; round++) {
        GC_disable();
        churn((size_t)3 * MB);
        fill_table(0, 1000);
        GC_enable();
        trigger();
        usleep(5000);
    }
    printf("heap %zu\n", GC_get_heap_size());
}

static int warnings_seen;

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is the collector's */
static void count_warning(char *format, GC_word argument)
{
    (void)argument;
    warnings_seen += *format != '\0';
}

SITE void ask_too_much(void)
{
    CHECK(!GC_MALLOC_ATOMIC((size_t)100 * MB));
}

static void scene_warnings(void)
{
    GC_set_warn_proc(count_warning);
    CHECK(GC_get_warn_proc() == count_warning);
    GC_set_max_heap_size((size_t)10 * MB);
    for (int i = 0; i < 3; i++)
        ask_too_much();
    printf("warnings %d\n", warnings_seen);
}

SITE void *large_block(void)
{
    void *block = GC_MALLOC((size_t)2 * MB);
    KEEP(block);
    return block;
}

/* Words that point into the free part of the heap make the collector shun all of it. */
static void scene_large(void)
{
    CHECK(GC_expand_hp((size_t)20 * MB));
    char *block = GC_MALLOC_ATOMIC(MB / 10);
    for (size_t i = 0; i < 1900; i++)
        table[i] = block + i * 10000;
    /* It learns how dense they are only at the start of the next collection. */
    GC_gcollect();
    for (int i = 0; i < 3; i++) {
        GC_gcollect();
        large_block();
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"leak", scene_leak},         {"cache", scene_cache}, {"peak", scene_peak},
                  {"fates", scene_fates},       {"fork", scene_fork},   {"blame", scene_blame},
                  {"warnings", scene_warnings}, {"large", scene_large}};
    GC_set_handle_fork(1);
    GC_INIT();
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
