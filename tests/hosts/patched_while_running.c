/* Starts and stops the profiler while other threads are inside a static collector's functions. */
#include <rtprof.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <ucontext.h>

#include "hostile/hostile.h"

#include <gc/gc_inline.h>

enum {
    COMPARED_BYTES = 16
};

static const struct rtprof_options options = {
    .size = sizeof options, .hz = 10000, .alloc_interval = 4096};
static atomic_bool is_done;
static sem_t has_parked;
static useconds_t parked_us;

static void *call_patched_functions(void *collects)
{
    for (unsigned round = 0; !is_done; round++) {
        for (int i = 0; i < 1000; i++)
            GC_free(NULL);
        GC_free(GC_malloc(2000));
        if (collects && round % 64 == 0)
            GC_gcollect();
    }
    return NULL;
}

static void cycle(void)
{
    const void *const entries[] = {GC_free, GC_malloc_kind_global, GC_generic_malloc_many};
    char before[3][COMPARED_BYTES];
    for (int i = 0; i < 3; i++)
        memcpy(before[i], entries[i], COMPARED_BYTES);
    CHECK(rtprof_start(&options) == RTPROF_OK);
    for (int i = 0; i < 3; i++)
        CHECK(memcmp(before[i], entries[i], COMPARED_BYTES) != 0);
    usleep(5000);
    CHECK(rtprof_stop() == RTPROF_OK);
    for (int i = 0; i < 3; i++)
        CHECK(memcmp(before[i], entries[i], COMPARED_BYTES) == 0);
}

/* Steps to an instruction that a patch on GC_free would cover, and waits there. */
static void on_step(int number, siginfo_t *info, void *context)
{
    const greg_t trap_flag = 0x100;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t offset = (uintptr_t)registers[REG_RIP] - (uintptr_t)GC_free;
    uintptr_t marker = memcmp((const char *)GC_free, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    (void)number, (void)info;
    registers[REG_EFL] |= trap_flag;
    if (offset <= marker || offset >= marker + 5)
        return;
    registers[REG_EFL] &= ~trap_flag;
    sem_post(&has_parked);
    for (useconds_t waited = 0; waited < parked_us && !is_done; waited += 1000)
        usleep(1000);
}

static void *park_inside_entry(void *unused)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    __asm__ volatile("int3");
    GC_free(NULL);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[3];
    int count = 0;
    CHECK(argc == 2);
    GC_INIT();
    if (strcmp(argv[1], "busy") == 0) {
        for (; count < 3; count++)
            pthread_create(&threads[count], NULL, call_patched_functions, count ? NULL : argv);
        for (int i = 0; i < 30; i++)
            cycle();
    } else if (strcmp(argv[1], "sampled") == 0) {
        CHECK(rtprof_start(&options) == RTPROF_OK);
        while (thread_seconds() < 0.5)
            for (int i = 0; i < 100000; i++)
                GC_free(NULL);
    } else {
        parked_us = strcmp(argv[1], "parked") == 0 ? 200000 : UINT32_MAX / 2;
        sem_init(&has_parked, 0, 0);
        pthread_create(&threads[count++], NULL, park_inside_entry, NULL);
        sem_wait(&has_parked);
        CHECK(rtprof_start(&options) == RTPROF_OK);
    }
    is_done = true;
    while (count)
        pthread_join(threads[--count], NULL);
    return 0;
}
