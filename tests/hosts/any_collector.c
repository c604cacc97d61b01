/* Allocates in every way that the collector has, or holds data by every kind of root, and prints
 * the bytes of each. A second argument turns interior pointers off, as Guile and Nix do. */
#include "host.h"

#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MB = 1000 * 1000,
    BYTES_EACH = 2 * MB,
    LEAVES = 500,
};

static GC_descr layout;
static struct {
    void *unused;
    GC_descr descriptor;
} type;
static int own_kind;
static char text[1 << 16];
static void *own_lists[GC_TINY_FREELISTS];

static void finalize(void *object, void *data)
{
    (void)object, (void)data;
}

static const struct GC_finalizer_closure closure = {finalize, NULL};

// NOLINTNEXTLINE(readability-non-const-parameter): the collector fixes the signature
static struct GC_ms_entry *mark_nothing(GC_word *object, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word environment)
{
    (void)object, (void)limit, (void)environment;
    return top;
}

static void *from_batch(size_t size)
{
    static void *batches[3];
    void **batch = &batches[(size > 100) + (size > 4000)];
    void *object = *batch ?: GC_malloc_many(size);
    *batch = GC_NEXT(object);
    GC_NEXT(object) = NULL;
    return object;
}

static void *from_own_list(size_t size)
{
    void *object;
    GC_MALLOC_WORDS(object, size / sizeof(void *), own_lists);
    return object;
}

#define EACH_WAY(X)                                                                                \
    X(normal, GC_malloc(size), )                                                                   \
    X(atomic, GC_malloc_atomic(size), )                                                            \
    X(freed, GC_malloc(size), GC_free(object))                                                     \
    X(uncollectable, GC_malloc_uncollectable(size), GC_free(object))                               \
    X(atomic_uncollectable, GC_malloc_atomic_uncollectable(size), GC_free(object))                 \
    X(off_page, GC_malloc_ignore_off_page(size), )                                                 \
    X(atomic_off_page, GC_malloc_atomic_ignore_off_page(size), )                                   \
    X(aligned, GC_memalign(64, size), )                                                            \
    X(typed, GC_malloc_explicitly_typed(size, layout), )                                           \
    X(typed_off_page, GC_malloc_explicitly_typed_ignore_off_page(size, layout), )                  \
    X(typed_array, GC_calloc_explicitly_typed(size / 16, 16, layout), )                            \
    X(gcj, GC_gcj_malloc(size, &type), )                                                           \
    X(gcj_off_page, GC_gcj_malloc_ignore_off_page(size, &type), )                                  \
    X(gcj_debug, GC_debug_gcj_malloc(size, &type, __FILE__, __LINE__), )                           \
    X(finalized, GC_finalized_malloc(size, &closure), )                                            \
    X(generic, GC_generic_malloc(size, own_kind), )                                                \
    X(kind, GC_malloc_kind(size, own_kind), )                                                      \
    X(special, GC_generic_or_special_malloc(size, own_kind), )                                     \
    X(reallocated, GC_realloc(NULL, size), )                                                       \
    X(copied, GC_strndup(text, size), )                                                            \
    X(debug, GC_debug_malloc(size, __FILE__, __LINE__), )                                          \
    X(batch, from_batch(size), )                                                                   \
    X(own_list, from_own_list(size), )

#define DEFINE_WAY(name, allocation, afterwards)                                                   \
    SITE size_t by_##name(size_t size)                                                             \
    {                                                                                              \
        size_t total = 0;                                                                          \
        while (total < BYTES_EACH) {                                                               \
            void *object = allocation;                                                             \
            total += GC_size(GC_base(object));                                                     \
            afterwards;                                                                            \
        }                                                                                          \
        return total;                                                                              \
    }

EACH_WAY(DEFINE_WAY)

/* Sizes for a thread's own lists, for the common ones, and for whole blocks. */
static void allocate_in_every_way(void)
{
    GC_word bitmap = 1;
    layout = GC_make_descriptor(&bitmap, 2);
    own_kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1);
    memset(text, 'x', sizeof text - 1);
    GC_init_gcj_malloc(0, mark_nothing);
    GC_init_finalized_malloc();
#define RUN(name, allocation, afterwards)                                                          \
    printf("by_" #name " %zu\n", by_##name(64) + by_##name(992) + by_##name(16000));
    EACH_WAY(RUN)
}

/* Many leaves, so that a stale word that happens to point at one takes little away. */
#define TABLE_SITE(name, megabytes)                                                                \
    SITE void **name(void)                                                                         \
    {                                                                                              \
        void **table = GC_MALLOC(LEAVES * sizeof *table);                                          \
        size_t total = GC_size(table);                                                             \
        for (size_t i = 0; i < LEAVES; i++)                                                        \
            total += GC_size(table[i] = GC_MALLOC_ATOMIC((megabytes) * (size_t)MB / LEAVES));      \
        printf(#name " %zu\n", total);                                                             \
        return table;                                                                              \
    }

TABLE_SITE(for_global, 8)
TABLE_SITE(for_range, 7)
TABLE_SITE(for_thread, 6)
TABLE_SITE(for_uncollectable, 5)
TABLE_SITE(for_fiber, 4)
TABLE_SITE(for_pushed_object, 3)
TABLE_SITE(for_procedure, 2)

void *cache, *custom;
static GC_hidden_pointer pushed_object, marked_objects[LEAVES];
static void **fiber_stack;
static GC_push_other_roots_proc push_threads;

/* As Crystal pushes a parked fiber, and ECL a stack that lies in the heap. */
static void push_own_roots(void)
{
    void **object = GC_REVEAL_POINTER(pushed_object);
    GC_push_all_eager(fiber_stack, fiber_stack + 64);
    GC_push_all(object, object + 8);
    GC_set_mark_bit(object);
    for (size_t i = 0; i < LEAVES; i++)
        GC_set_mark_bit(GC_REVEAL_POINTER(marked_objects[i]));
    push_threads();
}

static struct GC_ms_entry *mark_hidden(GC_word *object, struct GC_ms_entry *top,
                                       struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    return GC_MARK_AND_PUSH(GC_REVEAL_POINTER(object[1]), top, limit, NULL);
}

static void *hold_on_stack(void *ready)
{
    void **volatile table = for_thread();
    printf("worker_seconds %f\n", burn(0.1));
    pthread_barrier_wait(ready);
    while (table)
        pause();
    return NULL;
}

static void **map_page(void)
{
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

SITE void for_marked_objects(void)
{
    size_t total = 0;
    for (size_t i = 0; i < LEAVES; i++) {
        marked_objects[i] = GC_HIDE_POINTER(GC_MALLOC_ATOMIC(MB / LEAVES));
        total += GC_size(GC_REVEAL_POINTER(marked_objects[i]));
    }
    printf("for_marked_objects %zu\n", total);
}

SITE void hold_by_every_root(void)
{
    static pthread_barrier_t ready;
    GC_disable();
    cache = for_global();
    void **range = map_page(), **object = GC_MALLOC_ATOMIC(8 * sizeof(void *));
    GC_add_roots(range, range + 8);
    range[3] = for_range();
    *(void **)GC_MALLOC_UNCOLLECTABLE(16) = for_uncollectable();
    fiber_stack = map_page();
    fiber_stack[5] = for_fiber();
    *(void **)memset(object, 0, 8 * sizeof(void *)) = for_pushed_object();
    pushed_object = GC_HIDE_POINTER(object);
    for_marked_objects();
    unsigned kind =
        GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_hidden), 0), 0, 1);
    GC_word *hiding = custom = GC_generic_malloc(2 * sizeof(GC_word), (int)kind);
    hiding[1] = GC_HIDE_POINTER(for_procedure());
    push_threads = GC_get_push_other_roots();
    GC_set_push_other_roots(push_own_roots);
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, 2);
    CHECK(pthread_create(&thread, NULL, hold_on_stack, &ready) == 0);
    pthread_barrier_wait(&ready);
    GC_enable();
}

/* So that no stale word of the stack shares in what a root holds. */
SITE void wipe_stack(void)
{
    char unused[64 << 10];
    explicit_bzero(unused, sizeof unused);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    GC_set_all_interior_pointers(argc == 2);
    GC_INIT();
    if (strcmp(argv[1], "ways") == 0)
        allocate_in_every_way();
    else
        hold_by_every_root();
    wipe_stack();
    return 0;
}
