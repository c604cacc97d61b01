/* Threads with the least stack allowed and nearly all of it used, and fibers with one page. */
#include <sys/mman.h>
#include <ucontext.h>

#include "hostile.h"

enum {
    FIBERS = 8,
    PAGE = 4096
};

static ucontext_t scheduler, fibers[FIBERS];

SITE void spin(void)
{
    for (int i = 0; i < 3000000; i++)
        KEEP(i);
}

SITE void in_fiber(int index)
{
    for (int round = 0; round < 3; round++) {
        spin();
        swapcontext(&fibers[index], &scheduler);
    }
}

static void start_fiber(int index)
{
    char *memory = mmap(NULL, 3 * (size_t)PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    getcontext(&fibers[index]);
    fibers[index].uc_stack = (stack_t){.ss_sp = memory + PAGE, .ss_size = PAGE};
    fibers[index].uc_link = &scheduler;
    makecontext(&fibers[index], (void (*)(void))in_fiber, 1, index);
}

static void *use_up_stack(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    char filler[(char *)&size - (char *)low - 512];
    KEEP(&filler[0]);
    for (int i = 0; i < 10; i++)
        spin();
    return unused;
}

int main(void)
{
    GC_INIT();
    make_garbage(50000);
    /* Lazy binding would need more stack than a fiber has. */
    swapcontext(&scheduler, &scheduler);
    for (int i = 0; i < FIBERS; i++)
        start_fiber(i);
    for (int turn = 0; turn < 4 * FIBERS; turn++)
        swapcontext(&scheduler, &fibers[turn % FIBERS]);
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16384);
#undef pthread_create
#undef pthread_join
    CHECK(pthread_create(&thread, &small, use_up_stack, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    puts("fitted");
}
