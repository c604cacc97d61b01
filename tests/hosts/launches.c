/* launches WAY ENVIRONMENT PROGRAM: starts PROGRAM in that way, with an environment that is "empty"
 * or has another "preload". With no arguments, prints its environment and allocates 8 MB. */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static const char *way;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

SITE int be_launched(char **environment)
{
    for (char **variable = environment; *variable; variable++)
        puts(*variable);
    GC_INIT();
    /* In one piece: half as much goes unsampled once in 2,000 runs. */
    KEEP(GC_MALLOC_ATOMIC(8000000));
    return 3;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static pid_t start_child(char **arguments, char **environment)
{
    pid_t child = 0;
    if (is("fexecve"))
        fexecve(open(arguments[0], O_RDONLY), arguments, environment);
    else if (is("posix_spawn"))
        CHECK(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environment) == 0);
    else if (is("posix_spawnp"))
        CHECK(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environment) == 0);
    else if (is("fork"))
        child = fork();
    else if (is("vfork"))
        child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is the subject
    if (child)
        return child;
    execve(arguments[0], arguments, environment);
    _exit(127);
}

int main(int count, char **arguments, char **environment)
{
    static char *empty[] = {NULL}, *preload[] = {"A=1", "LD_PRELOAD=libm.so.6", "B=2", NULL};
    if (count < 4)
        return be_launched(environment);
    way = arguments[1];
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
    int status;
    if (is("system")) {
        clearenv();
        status = system(arguments[3]);
    } else {
        pid_t child = start_child(arguments + 3, strcmp(arguments[2], "empty") ? preload : empty);
        CHECK(child > 0 && waitpid(child, &status, 0) == child);
    }
    return WEXITSTATUS(status);
}
