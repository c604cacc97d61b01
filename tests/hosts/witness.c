/* Prints what it was given by its caller, and then obeys its input, one letter at a time. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static volatile sig_atomic_t received[NSIG];

static void count(int number)
{
    received[number]++;
}

static void print_signals(void)
{
    sigset_t blocked, pending;
    struct sigaction action;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0)
            printf("signal %d: blocked %d, pending %d, ignored %d, default %d\n", number,
                   sigismember(&blocked, number), sigismember(&pending, number),
                   action.sa_handler == SIG_IGN, action.sa_handler == SIG_DFL);
}

static void print_inheritance(void)
{
    struct rlimit limit;
    int adopts = 0;
    print_signals();
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (getrlimit(resource, &limit) == 0)
            printf("limit %d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    for (int fd = 0; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d: %d %d\n", fd, fcntl(fd, F_GETFD), fcntl(fd, F_GETFL));
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "RTPROF_", 7) != 0 && strncmp(*variable, "LD_PRELOAD=", 11) != 0)
            printf("variable %.*s\n", (int)strcspn(*variable, "\n"), *variable);
    prctl(PR_GET_CHILD_SUBREAPER, &adopts);
    printf("adopts orphans %d\nalarm %d\n", adopts, alarm(0) > 0);
    printf("children %d\n", waitpid(-1, NULL, WNOHANG) != -1 || errno != ECHILD);
}

static void obey(int letter)
{
    if (letter == 'i')
        print_inheritance();
    if (letter == 'p')
        printf("%d %d %d %d\n", getpid(), getppid(), getpgrp(), getsid(0));
    if (letter == 'h') {
        signal(SIGTERM, count);
        signal(SIGRTMIN, count);
    }
    if (letter == 'r')
        printf("received %d %d\n", received[SIGTERM], received[SIGRTMIN]);
    if (letter == 'c')
        closefrom(STDERR_FILENO);
    if (letter == 's')
        raise(SIGSTOP);
    if (letter == 'b')
        burn(0.1);
    puts("done");
    fflush(stdout);
}

int main(void)
{
    for (int letter; (letter = getchar()) != EOF;)
        obey(letter);
    return 7;
}
