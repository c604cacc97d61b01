/* Sampling must keep nothing alive, and a finalizer may allocate or leave by longjmp. */
#include <setjmp.h>

#include "hostile.h"

enum {
    OBJECTS = 1000
};

static int finalized;
static jmp_buf escape;
static GC_hidden_pointer links[OBJECTS];

static void finalize(void *object, void *jumps)
{
    KEEP(object);
    finalized++;
    make_garbage(5);
    if (jumps)
        longjmp(escape, 1);
}

SITE void make_objects(void)
{
    for (intptr_t i = 0; i < OBJECTS; i++) {
        void *object = GC_MALLOC_ATOMIC(20000);
        links[i] = GC_HIDE_POINTER(object);
        GC_general_register_disappearing_link((void **)&links[i], object);
        GC_register_finalizer(object, finalize, (void *)(intptr_t)(i % 100 == 0), NULL, NULL);
    }
}

SITE void after_escapes(void)
{
    make_garbage(100000);
}

int main(void)
{
    GC_INIT();
    GC_set_finalize_on_demand(1);
    make_objects();
    GC_gcollect();
    setjmp(escape);
    GC_invoke_finalizers();
    after_escapes();
    int cleared = 0;
    for (int i = 0; i < OBJECTS; i++)
        cleared += !links[i];
    /* A conservative collector may always keep a few. */
    CHECK(finalized >= OBJECTS - 10 && cleared >= OBJECTS - 10);
    puts("finalized");
}
