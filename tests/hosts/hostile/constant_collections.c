/* Objects that only thread stacks hold must survive collections that strike at any moment. */
#include "hostile.h"

struct node {
    struct node *next;
    long value;
};

static void *work(void *role)
{
    for (int round = 0; round < 30; round++) {
        struct node *list = NULL;
        for (long i = 0; i < 5000; i++) {
            struct node *node = GC_NEW(struct node);
            *node = (struct node){list, i};
            list = node;
            memset(GC_MALLOC_ATOMIC(40), 0xff, 40);
        }
        if (!role)
            GC_gcollect();
        for (long i = 4999; i >= 0; i--, list = list->next)
            CHECK(list->value == i);
    }
    return NULL;
}

int main(void)
{
    setenv("GC_MARKERS", "3", 1);
    GC_INIT();
    run_threads(4, work);
    puts("intact");
}
