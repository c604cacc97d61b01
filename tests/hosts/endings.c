/* Works, and then ends with status 3 in the way that its argument names, or runs the next one. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"

static const char *way, *next;

SITE void last_object(void)
{
    KEEP(GC_MALLOC_ATOMIC(50000000));
}

static void exit_now(int number)
{
    (void)number;
    _exit(3);
}

/* Like a thread that uses what the destructors free, it must not run for long after them. */
static void *tick(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (access("late", F_OK) != 0)
        usleep(1000);
    abort();
    return unused;
}

static void *exit_together(void *barrier)
{
    pthread_barrier_wait(barrier);
    _exit(3);
}

static void *outlive_first_thread(void *first)
{
    pthread_join(*(pthread_t *)first, NULL);
    return NULL;
}

/* fflush(NULL) takes the lock that the last step of exit needs. */
static void *flush_for_ever(void *unused)
{
    for (;;)
        fflush(unused);
}

static void *sleep_for_ever(void *unused)
{
    poll(unused, 0, -1);
    abort();
}

static void start_threads(int count, void *(*routine)(void *), void *argument)
{
    while (count--)
        CHECK(pthread_create(&(pthread_t){0}, NULL, routine, argument) == 0);
}

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void run_next(void)
{
    char *arguments[] = {(char *)next, "return", NULL};
    if (is("execv"))
        execv(next, arguments);
    if (is("execvp"))
        execvp(next, arguments);
    if (is("execl"))
        execl(next, next, "return", NULL);
    if (is("execlp"))
        execlp(next, next, "return", NULL);
    if (is("execle"))
        execle(next, next, "return", NULL, (char *[]){NULL});
    if (is("fexecve"))
        fexecve(fileno(fopen(next, "r")), arguments, environ);
    abort();
}

static void end_with_threads(void)
{
    static pthread_barrier_t barrier;
    static pthread_t first;
    if (is("together")) {
        pthread_barrier_init(&barrier, NULL, 9);
        start_threads(8, exit_together, &barrier);
        exit_together(&barrier);
    }
    if (is("pthread_exit")) {
        first = pthread_self();
        start_threads(1, outlive_first_thread, &first);
        pthread_exit(NULL);
    }
    if (is("busy")) {
        start_threads(4, sleep_for_ever, NULL);
        start_threads(1, flush_for_ever, NULL);
        usleep(20000);
    }
    if (is("thread")) {
        start_threads(1, tick, NULL);
        getchar();
    }
}

static void use_up_descriptors(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
    while (dup(0) >= 0)
        continue;
}

int main(int argc, char **argv)
{
    way = argv[1];
    next = argc > 2 && strstr(way, "exec") ? argv[2] : NULL;
    /* Marker threads would keep the process alive. */
    if (is("pthread_exit"))
        setenv("GC_MARKERS", "1", 1);
    GC_INIT();
    last_object();
    printf("unfinished line");
    if (next)
        run_next();
    if (is("_exit"))
        _exit(3);
    if (is("_Exit"))
        _Exit(3);
    if (is("quick_exit"))
        quick_exit(3);
    if (is("handler") && signal(SIGUSR1, exit_now) != SIG_ERR)
        raise(SIGUSR1);
    if (is("daemon"))
        CHECK(daemon(1, 0) == 0);
    if (is("syscall"))
        syscall(SYS_exit_group, 3);
    if (is("no_new_privileges"))
        CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    if (is("crash"))
        raise(SIGSEGV);
    if (is("vfork") && vfork() == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        _exit(4);
    if (is("no_descriptors"))
        use_up_descriptors();
    end_with_threads();
    return 3;
}
