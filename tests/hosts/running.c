/* running WAY: a program to attach to. It prints "ready", carries on in that way until its input
 * ends, and then prints "done". It aborts if it has noticed anything. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

enum {
    KILOBYTE = 1000,
    /* The collector adds a byte to each object. */
    NODE_BYTES = 1024 - 1
};

void *hoard;
static _Atomic bool is_over;
static volatile sig_atomic_t finalized;

static bool input_has_ended(void)
{
    int ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0);
    return ready > 0;
}

static void await_end_of_input(void)
{
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 0);
}

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

/* An int that overwrites half of an old pointer points here, and would seem to share a list. */
static bool is_near_round_address(const void *node)
{
    return (uint32_t)((uintptr_t)node + (1 << 16)) < 1 << 23;
}

SITE void *make_list(int nodes)
{
    void **head = NULL;
    GC_disable(); /* or the same unfit nodes would come again */
    for (int i = 0; i < nodes; i++) {
        void **node = GC_MALLOC(NODE_BYTES);
        while (is_near_round_address(node))
            node = GC_MALLOC(NODE_BYTES);
        *node = head;
        head = node;
    }
    GC_enable();
    return head;
}

SITE void work(int parts)
{
    for (int i = 0; i < parts * 300000; i++)
        KEEP(i);
    for (int i = 0; i < parts * 100; i++)
        KEEP(GC_MALLOC_ATOMIC(NODE_BYTES));
}

SITE void three_parts(void)
{
    work(3);
    KEEP(0);
}

SITE void one_part(void)
{
    work(1);
    KEEP(0);
}

SITE void *early_thread(void *unused)
{
    while (!is_over) {
        three_parts();
        one_part();
    }
    return unused;
}

static void be_busy(void)
{
    pthread_t thread;
    hoard = make_list(8 * KILOBYTE);
    CHECK(pthread_create(&thread, NULL, early_thread, NULL) == 0);
    pthread_setname_np(thread, "early");
    say_ready();
    await_end_of_input();
    is_over = true;
    pthread_join(thread, NULL);
}

/* With one thread, neither the collector nor malloc takes a lock. */
static void churn(void)
{
    hoard = make_list(8 * KILOBYTE);
    say_ready();
    while (!input_has_ended()) {
        for (size_t size = 1; size < 100000; size += size / 8 + 1) {
            char *block = malloc(size);
            KEEP(block);
            KEEP(GC_MALLOC(size));
            errno = EDOM;
            for (int i = 0; i < 200; i++)
                KEEP(i);
            CHECK(errno == EDOM);
            free(block);
        }
        CHECK(dlclose(dlopen("libm.so.6", RTLD_NOW)) == 0);
    }
}

/* Its sum is in vector registers all the time, and exact. */
static void calculate(void)
{
    say_ready();
    while (!input_has_ended()) {
        double sum = 0;
        errno = EDOM;
        for (int i = 0; i < 1000000; i++)
            sum += i * 0.5;
        KEEP(0);
        CHECK(sum == 999999.0 * 1000000 / 4 && errno == EDOM);
    }
}

static void note_finalized(void *object, void *unused)
{
    (void)object, (void)unused;
    finalized = creat("finalized", 0600) >= 0;
}

static int ends[2];
static pthread_barrier_t all_have_built;

static void wait_in_way(intptr_t way)
{
    struct epoll_event event = {.events = EPOLLIN};
    sigset_t user;
    int epoll = epoll_create1(0);
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &user, NULL);
    epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
    pthread_barrier_wait(&all_have_built);
    CHECK(way != 0 || epoll_wait(epoll, &event, 1, -1) == 1);
    CHECK(way != 1 || poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 1000000) == 1);
    CHECK(way != 2 || sigwaitinfo(&user, NULL) == SIGUSR1);
}

static void *waiter(void *way)
{
    void *volatile list = way ? NULL : make_list(4 * KILOBYTE);
    pthread_setname_np(pthread_self(), way ? "waiter" : "holder");
    wait_in_way((intptr_t)way);
    return list;
}

/* No thread allocates or wakes, and no wait may end early. */
static void be_idle(void)
{
    pthread_t threads[3];
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);
    hoard = make_list(8 * KILOBYTE);
    GC_disable();
    for (int i = 0; i < 100; i++)
        GC_register_finalizer(GC_MALLOC(16), note_finalized, NULL, NULL, NULL);
    CHECK(pipe(ends) == 0 && epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    pthread_barrier_init(&all_have_built, NULL, 2);
    /* One by one, or the collector's stale words in a later one's stack may point into the list. */
    for (intptr_t way = 0; way < 3; way++) {
        CHECK(pthread_create(&threads[way], NULL, waiter, (void *)way) == 0);
        pthread_barrier_wait(&all_have_built);
    }
    GC_word collections = GC_get_gc_no();
    say_ready();
    CHECK(epoll_wait(epoll, &event, 1, -1) == 1);
    close(ends[1]);
    pthread_kill(threads[2], SIGUSR1);
    for (int way = 0; way < 3; way++)
        pthread_join(threads[way], NULL);
    CHECK(GC_get_gc_no() == collections && !finalized);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

/* Prints how long each sleep really took. */
static void sleep_on(void)
{
    say_ready();
    while (!input_has_ended()) {
        double start = seconds_on(CLOCK_MONOTONIC);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL) == 0);
        CHECK(seconds_on(CLOCK_MONOTONIC) - start >= 0.2);
    }
}

static void ignore(int number)
{
    (void)number;
}

/* Answers each signal with a line. One that is handled outside the wait is missed. */
static void await_signals(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    do
        say_ready();
    while (read(STDIN_FILENO, &(char){0}, 1) < 0 && errno == EINTR);
}

static void wait_in_handler(int number)
{
    (void)number;
    say_ready();
    CHECK(read(STDIN_FILENO, &(char){0}, 1) >= 0);
}

static void stay_in_handler(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wait_in_handler}, NULL);
    raise(SIGUSR1);
    await_end_of_input();
}

static void read_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    CHECK(signalfd(-1, &all, 0) >= 0);
    say_ready();
    await_end_of_input();
}

static void await_line(void)
{
    say_ready();
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 1);
}

static void fork_when_told(void)
{
    int status;
    await_line();
    pid_t child = fork();
    if (child == 0) {
        be_busy();
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* From then on, any thread that ends kills the process. */
static void confine_when_told(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    await_line();
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                  &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) == 0);
    say_ready();
    await_end_of_input();
}

static void *end_last(void *unused)
{
    say_ready();
    await_end_of_input();
    puts("done");
    return unused;
}

/* The output is flushed only by the exit that the last thread brings about. */
static void end_first_thread(void)
{
    pthread_t thread;
#undef pthread_create
    CHECK(pthread_create(&thread, NULL, end_last, NULL) == 0);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"busy", be_busy},
                {"churn", churn},
                {"calculate", calculate},
                {"idle", be_idle},
                {"sleep", sleep_on},
                {"signals", await_signals},
                {"handler", stay_in_handler},
                {"signalfd", read_signals},
                {"first_ends", end_first_thread},
                {"fork", fork_when_told},
                {"confine", confine_when_told}};
    CHECK(argc == 2);
    GC_INIT();
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    puts("done");
}
