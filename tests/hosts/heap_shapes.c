/* Builds the heap that its first argument names, and prints what each root should retain. */
#include "host.h"

#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MB = 1000 * 1000
};

struct node {
    struct node *next;
    char text[48];
};

struct node *leaked, *left_owner, *right_owner;
char *inside;
void **table;
void *typed, *custom;

#define LIST_SITE(name)                                                                            \
    SITE struct node *name(size_t bytes)                                                           \
    {                                                                                              \
        struct node *list = NULL;                                                                  \
        size_t total = 0;                                                                          \
        for (; total < bytes; total += GC_size(list)) {                                            \
            struct node *node = GC_MALLOC(sizeof *node);                                           \
            *node = (struct node){list, "private-contents"};                                       \
            list = node;                                                                           \
        }                                                                                          \
        printf(#name " %zu\n", total);                                                             \
        return list;                                                                               \
    }

LIST_SITE(leak)
LIST_SITE(for_stack)
LIST_SITE(for_range)
LIST_SITE(for_uncollectable)
LIST_SITE(for_interior)
LIST_SITE(for_sharing)
LIST_SITE(for_typed)
LIST_SITE(for_procedure)

SITE void churn(size_t bytes)
{
    for (size_t done = 0; done < bytes; done += 256)
        KEEP(GC_MALLOC(240));
}

SITE void free_by_hand(size_t bytes)
{
    for (size_t done = 0; done < bytes; done += 1024)
        GC_FREE(GC_MALLOC(1000));
}

static void *hold_on_stack(void *ready)
{
    pthread_setname_np(pthread_self(), "holder");
    struct node *volatile list = for_stack(6 * (size_t)MB);
    pthread_barrier_wait(ready);
    while (list)
        pause();
    return NULL;
}

static struct GC_ms_entry *mark_hidden(GC_word *object, struct GC_ms_entry *top,
                                       struct GC_ms_entry *limit, GC_word environment)
{
    (void)environment;
    return GC_MARK_AND_PUSH(GC_REVEAL_POINTER(object[1]), top, limit, NULL);
}

/* The typed object's second word points at the leak, but is declared not to be a pointer. */
SITE void build_described_objects(void)
{
    GC_word bitmap = 1;
    void **pair = GC_malloc_explicitly_typed(32 * sizeof(void *), GC_make_descriptor(&bitmap, 32));
    typed = pair;
    pair[0] = for_typed(2 * (size_t)MB);
    pair[1] = leaked;
    unsigned kind =
        GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_hidden), 0), 0, 1);
    GC_word *hiding = custom = GC_generic_malloc(2 * sizeof(GC_word), (int)kind);
    hiding[1] = GC_HIDE_POINTER(for_procedure(MB));
}

SITE void build_every_root(void)
{
    static pthread_barrier_t ready;
    pthread_t thread;
    leaked = leak(8 * (size_t)MB);
    void **range = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    GC_add_roots(range, range + 1);
    *range = for_range(5 * (size_t)MB);
    *(void **)GC_MALLOC_UNCOLLECTABLE(16) = for_uncollectable(4 * (size_t)MB);
    inside = for_interior(3 * (size_t)MB)->text;
    left_owner = right_owner = for_sharing(7 * (size_t)MB);
    build_described_objects();
    pthread_barrier_init(&ready, NULL, 2);
    CHECK(pthread_create(&thread, NULL, hold_on_stack, &ready) == 0);
    pthread_barrier_wait(&ready);
}

/* A hash table with chains, whose entries also point at each other at random. */
SITE void build_table(size_t count)
{
    size_t buckets = count / 8;
    table = GC_MALLOC(buckets * sizeof *table);
    for (size_t i = 0; i < count; i++) {
        void **entry = GC_MALLOC(3 * sizeof *entry);
        entry[0] = table[i % buckets];
        entry[1] = table[(size_t)random() % buckets];
        table[i % buckets] = entry;
    }
}

int main(int argc, char **argv)
{
    GC_INIT();
    CHECK(argc > 1);
    size_t amount = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    if (strcmp(argv[1], "leak") == 0) {
        leaked = leak(amount * MB);
        churn(10 * amount * MB);
        free_by_hand(amount * MB);
    } else if (strcmp(argv[1], "peak") == 0) {
        leaked = leak(amount * MB);
        GC_gcollect();
        for (struct node *node = leaked, *next; node; node = next) {
            next = node->next;
            node->next = NULL;
        }
    } else if (strcmp(argv[1], "table") == 0) {
        build_table(amount);
    } else {
        build_every_root();
    }
    return 0;
}
