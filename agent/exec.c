#include "agent/exec.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/common.h"
#include "protocol/obstacle.h"
#include "runtime/hooks/got.h"

static pid_t watched_pid;
static const char *recorder_name;

static int hooked_execve(const char *path, char *const *arguments, char *const *environment)
{
    if (getpid() == watched_pid)
        obstacle_check_file(recorder_name, path, environment);
    return execve(path, arguments, environment);
}

static int hooked_execvpe(const char *name, char *const *arguments, char *const *environment)
{
    if (getpid() == watched_pid)
        obstacle_check_command(recorder_name, name, environment);
    return execvpe(name, arguments, environment);
}

static int hooked_execv(const char *path, char *const *arguments)
{
    return hooked_execve(path, arguments, environ);
}

static int hooked_execvp(const char *name, char *const *arguments)
{
    return hooked_execvpe(name, arguments, environ);
}

static int hooked_fexecve(int fd, char *const *arguments, char *const *environment)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (getpid() == watched_pid)
        obstacle_check_file(recorder_name, path, environment);
    return fexecve(fd, arguments, environment);
}

static int exec_list(__typeof__(&execve) exec, bool has_environment, const char *name, char *first,
                     va_list rest)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, char *))
        count++;
    va_end(counted);
    char *arguments[count + 1];
    arguments[0] = first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(name, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define LIST_HOOK(hook, exec, has_environment)                                                     \
    static int hook(const char *name, const char *first, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int status = exec_list(exec, has_environment, name, (char *)first, rest);                  \
        va_end(rest);                                                                              \
        return status;                                                                             \
    }

LIST_HOOK(hooked_execl, hooked_execve, false)
LIST_HOOK(hooked_execle, hooked_execve, true)
LIST_HOOK(hooked_execlp, hooked_execvpe, false)

void exec_watch(const char *recorder)
{
    static const struct hook hooks[] = {HOOK(execve, hooked_execve), HOOK(execvpe, hooked_execvpe),
                                        HOOK(execv, hooked_execv),   HOOK(execvp, hooked_execvp),
                                        HOOK(execl, hooked_execl),   HOOK(execle, hooked_execle),
                                        HOOK(execlp, hooked_execlp), HOOK(fexecve, hooked_fexecve)};
    watched_pid = getpid();
    recorder_name = recorder;
    got_add_hooks(hooks, COUNT_OF(hooks));
}
