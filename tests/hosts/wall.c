/* Threads that compute, sleep, fork and end, for wall time. The argument names the scenario. Each
 * prints the time that it measured itself. */
#include <alloca.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenarios.h"

#define TIMED(function, ...)                                                                       \
    do {                                                                                           \
        double start = wall_seconds();                                                             \
        function(__VA_ARGS__);                                                                     \
        printf(#function " %f\n", wall_seconds() - start);                                         \
    } while (0)

SITE void compute(double seconds)
{
    for (double start = wall_seconds(); wall_seconds() - start < seconds;)
        burn(0);
}

SITE void doze(double seconds)
{
    sleep_for(seconds);
}

SITE void *computer(void *unused)
{
    pthread_setname_np(pthread_self(), "computer");
    TIMED(compute, 1);
    return unused;
}

SITE void *sleeper(void *unused)
{
    pthread_setname_np(pthread_self(), "sleeper");
    TIMED(doze, 1);
    return unused;
}

static void run_threads(void *(*const *routines)(void *), int count)
{
    pthread_t threads[8];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, routines[i], NULL) == 0);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

SITE void two_threads(void)
{
    run_threads((void *(*[])(void *)){computer, sleeper}, 2);
}

/* Leaves real frames behind, where the next function's variables will be. */
SITE void litter(int depth)
{
    if (depth)
        litter(depth - 1);
    KEEP(depth);
}

SITE void with_buffer(void)
{
    char buffer[3000];
    KEEP(buffer);
    sleep_for(0.1);
}

SITE void with_alloca(size_t size)
{
    KEEP(alloca(size));
    sleep_for(0.1);
}

SITE void stale_frames(void)
{
    void (*volatile indirect)(void) = with_buffer;
    litter(400);
    with_buffer();
    litter(400);
    indirect();
    litter(400);
    with_alloca(3000);
    KEEP(0);
}

SITE void brief_work(void)
{
    for (int i = 0; i < 300000; i++)
        KEEP(i);
}

SITE void alternate(void)
{
    const double nap = 0.0002;
    double start = wall_seconds(), asked = 0;
    while (wall_seconds() - start < 1) {
        brief_work();
        doze(nap);
        asked += nap;
    }
    printf("wall %f\nasked %f\n", wall_seconds() - start, asked);
}

SITE void *block_in_every_way(void *unused)
{
    int epoll = epoll_create1(0);
    for (double start = wall_seconds(); wall_seconds() - start < 0.4;) {
        GC_MALLOC(64);
        brief_work();
        CHECK(poll(NULL, 0, 1) == 0);
        brief_work();
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 100}) == 0);
        brief_work();
        CHECK(epoll_wait(epoll, &(struct epoll_event){0}, 1, 1) == 0);
        brief_work();
        sleep_for(0.0001);
    }
    return unused;
}

/* The collector's own signals would interrupt these calls. */
static void interruptions(void)
{
    GC_INIT();
    GC_disable();
    run_threads((void *(*[])(void *)){block_in_every_way, block_in_every_way}, 2);
    block_in_every_way(NULL);
}

static void say_goodbye(void)
{
    printf("goodbye 1\n");
}

SITE void *outlive(void *unused)
{
    TIMED(doze, 0.3);
    return unused;
}

/* Not through the collector, whose marker threads would keep the process alive themselves. */
#undef pthread_create
#undef pthread_exit
#undef pthread_join
static void main_exits_first(void)
{
    pthread_t thread;
    atexit(say_goodbye);
    CHECK(pthread_create(&thread, NULL, outlive, NULL) == 0);
    pthread_exit(NULL);
}

SITE void in_child(void)
{
    doze(0.3);
    KEEP(0);
}

static void forks(void)
{
    int status;
    if (fork() == 0) {
        TIMED(in_child);
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

SITE void *keep_blocking(void *unused)
{
    for (;;)
        sleep_for(0.0001);
    return unused;
}

/* The lowest free descriptor is always the host's to have. */
static void descriptors(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_blocking, NULL) == 0);
    for (double start = wall_seconds(); wall_seconds() - start < 0.4;) {
        closefrom(3);
        for (int fd = 3; fd <= 4; fd++)
            CHECK(open("/dev/null", O_RDONLY) == fd);
    }
}

SITE void on_fiber(void)
{
    sleep_for(0.0002);
}

SITE void *use_fibers(void *unused)
{
    enum {
        STACK_BYTES = 64 << 10
    };
    for (double start = wall_seconds(); wall_seconds() - start < 0.5;) {
        ucontext_t here, fiber;
        getcontext(&fiber);
        fiber.uc_link = &here;
        fiber.uc_stack.ss_size = STACK_BYTES;
        fiber.uc_stack.ss_sp =
            mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        makecontext(&fiber, on_fiber, 0);
        swapcontext(&here, &fiber);
        munmap(fiber.uc_stack.ss_sp, STACK_BYTES);
    }
    return unused;
}

static void vanishing_stacks(void)
{
    run_threads((void *(*[])(void *)){use_fibers, use_fibers, use_fibers}, 3);
}

/* Root could read its own files in /proc anyway. */
static void not_dumpable(void)
{
    const uid_t nobody = 65534;
    CHECK(getuid() != 0 || setuid(nobody) == 0);
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    TIMED(doze, 0.3);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(two_threads),      SCENARIO(stale_frames),
                                                SCENARIO(alternate),        SCENARIO(interruptions),
                                                SCENARIO(main_exits_first), SCENARIO(forks),
                                                SCENARIO(not_dumpable),     SCENARIO(descriptors),
                                                SCENARIO(vanishing_stacks), {0}};
    return run_scenario(scenarios, argc, argv);
}
