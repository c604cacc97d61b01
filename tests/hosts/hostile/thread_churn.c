/* Short threads, some cancelled, whose key destructors allocate in every round. */
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "hostile.h"

static pthread_key_t key;
static atomic_int destructor_calls;

static void allocate_late(void *round)
{
    struct GC_stack_base base;
    GC_get_stack_base(&base);
    bool registered = GC_register_my_thread(&base) == GC_SUCCESS;
    make_garbage(100);
    if (registered)
        GC_unregister_my_thread();
    destructor_calls++;
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, (char *)round + 1);
}

static void *work(void *role)
{
    pthread_setspecific(key, (void *)1);
    make_garbage(200);
    if (!role) {
        pthread_cancel(pthread_self());
        make_garbage(200);
        pthread_testcancel();
    }
    return NULL;
}

int main(void)
{
    GC_INIT();
    GC_allow_register_threads();
    pthread_key_create(&key, allocate_late);
    for (int i = 0; i < 40; i++)
        run_threads(5, work);
    printf("%d destructor calls\n", destructor_calls);
}
