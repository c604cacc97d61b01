/* Scenarios for rt-record --calls, chosen by name. Build with -finstrument-functions. */
#include <dlfcn.h>
#include <errno.h>
#include <gc/gc_inline.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static volatile int twenty = 20, twenty_five = 25;
static char **operands;
static sigjmp_buf landing;

SITE int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

SITE void leaf(void)
{
    KEEP(0);
}

static inline __attribute__((always_inline)) void inlined(void)
{
    leaf();
}

SITE void plain(void)
{
    errno = EDOM;
    CHECK(fib(twenty_five) == 75025);
    for (int i = 0; i < 3; i++)
        inlined();
    CHECK(errno == EDOM);
}

SITE void *worker(void *argument)
{
    pthread_setname_np(pthread_self(), "worker");
    fib(twenty);
    return argument;
}

SITE void threads(void)
{
    pthread_t handles[4];
    for (int round = 0; round < 25; round++) {
        for (int i = 0; i < 4; i++)
            CHECK(pthread_create(&handles[i], NULL, worker, NULL) == 0);
        for (int i = 0; i < 4; i++)
            pthread_join(handles[i], NULL);
    }
}

SITE void descend(int frames)
{
    if (frames > 1)
        descend(frames - 1);
    else if (frames == 1)
        siglongjmp(landing, 1);
}

/* Its stack pointer is below those of all the frames that the jump left. */
SITE void large_frame(void)
{
    char padding[4096];
    KEEP(padding);
}

SITE void jumps(void)
{
    for (volatile int i = 0; i < 100; i++) {
        if (!sigsetjmp(landing, 0))
            descend(5);
        if (i % 2)
            large_frame();
    }
    fib(twenty_five);
}

SITE void *spin(void *calls)
{
    for (;;) {
        leaf();
        ++*(_Atomic long *)calls;
    }
    return NULL;
}

SITE void ending(void)
{
    static _Atomic long calls;
    pthread_t handle;
    CHECK(pthread_create(&handle, NULL, spin, &calls) == 0);
    fib(twenty_five);
    while (calls < 1000)
        usleep(1000);
    usleep(50000);
    printf("spun %ld\n", calls);
    fflush(stdout);
    if (strcmp(operands[0], "exit") == 0)
        exit(0);
    if (strcmp(operands[0], "exec") == 0)
        execl("/bin/true", "true", (char *)NULL);
    raise(SIGKILL);
}

SITE void forks(void)
{
    fib(twenty);
    pid_t child = fork();
    fib(twenty);
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

SITE size_t allocate_small(void)
{
    return GC_size(GC_MALLOC(40));
}

SITE void allocate_and_free(void)
{
    GC_FREE(GC_MALLOC_ATOMIC(100000));
}

SITE void allocate_from_list(void)
{
    static void *list;
    if (!list)
        GC_generic_malloc_many(32, GC_I_NORMAL, &list);
    list = GC_NEXT(list);
}

SITE void keep_large(void)
{
    static void *kept;
    kept = GC_MALLOC_ATOMIC(8 << 20);
    KEEP(&kept);
}

SITE void nap(void)
{
    usleep(100000);
}

SITE void compute(void)
{
    burn(0.05);
}

SITE void costs(void)
{
    size_t small_bytes = 0;
    printf("large %zu\n", GC_size(GC_MALLOC_ATOMIC(100000)));
    for (int i = 0; i < 1000; i++) {
        small_bytes += allocate_small();
        allocate_and_free();
        allocate_from_list();
    }
    printf("small %zu\n", small_bytes);
    keep_large();
    double start = seconds_on(CLOCK_MONOTONIC);
    nap();
    printf("napped %f\n", seconds_on(CLOCK_MONOTONIC) - start);
    start = thread_seconds();
    compute();
    printf("computed %f\n", thread_seconds() - start);
}

SITE void slowly(void)
{
    for (int i = 0; i < 8; i++) {
        fib(twenty);
        nap();
    }
}

SITE void busy(void)
{
    for (double start = thread_seconds(); thread_seconds() - start < 0.3;)
        fib(twenty);
}

SITE void beyond_the_cap(void)
{
    fib(twenty_five + 4);
}

SITE void count_down(int n)
{
    if (n)
        count_down(n - 1);
}

SITE void deep(void)
{
    count_down(20000);
}

static volatile long signals_handled;

SITE void on_signal(int number)
{
    signals_handled++;
    if (number == SIGALRM && operands[0] && signals_handled % 10 == 0)
        siglongjmp(landing, 1);
}

/* The signal stack is a local, so it lies above the frames that are interrupted. */
SITE long take_signals(void)
{
    static volatile long rounds;
    char room[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    if (!sigsetjmp(landing, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (; signals_handled < 200; rounds++)
        fib(twenty - 10);
    signal(SIGALRM, SIG_IGN);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    return rounds;
}

/* A jump out of the counter is noticed at the next event that is no deeper in the stack than the
 * one it cut off. The exit of take_signals always is. */
SITE void signals(void)
{
    long rounds = take_signals();
    plain();
    printf("rounds %ld\nsignals %ld\n", rounds, signals_handled);
}

SITE void libraries(void)
{
    for (char **path = operands; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        CHECK(library);
        ((void (*)(void))dlsym(library, "entry"))();
        dlclose(library);
    }
}

#define SCENARIO(name)                                                                             \
    if (strcmp(argv[1], #name) == 0)                                                               \
    name()

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    operands = argv + 2;
    GC_INIT();
    SCENARIO(plain);
    SCENARIO(threads);
    SCENARIO(jumps);
    SCENARIO(ending);
    SCENARIO(forks);
    SCENARIO(costs);
    SCENARIO(slowly);
    SCENARIO(busy);
    SCENARIO(beyond_the_cap);
    SCENARIO(deep);
    SCENARIO(signals);
    SCENARIO(libraries);
    return 0;
}
