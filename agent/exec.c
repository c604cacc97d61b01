#include "agent/exec.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "base/common.h"
#include "protocol/obstacle.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"
#include "runtime/process/own_descriptors.h"

struct inquiry {
    __typeof__(&obstacle_check_file) check;
    const char *program;
    char *const *environment;
};

static pid_t watched_pid;
static const char *recorder_name;

static void inquire(void *argument)
{
    const struct inquiry *inquiry = argument;
    inquiry->check(recorder_name, inquiry->program, inquiry->environment);
}

static void before_exec(struct inquiry inquiry)
{
    if (agent_is_retired() || getpid() != watched_pid)
        return;
    if (__libc_single_threaded)
        inquire(&inquiry);
    else
        own_descriptors_call(inquire, &inquiry);
}

static int hooked_execve(const char *path, char *const *arguments, char *const *environment)
{
    before_exec((struct inquiry){obstacle_check_file, path, environment});
    return execve(path, arguments, environment);
}

static int hooked_execvpe(const char *name, char *const *arguments, char *const *environment)
{
    before_exec((struct inquiry){obstacle_check_command, name, environment});
    return execvpe(name, arguments, environment);
}

static int hooked_execv(const char *path, char *const *arguments)
{
    before_exec((struct inquiry){obstacle_check_file, path, environ});
    return execv(path, arguments);
}

static int hooked_execvp(const char *name, char *const *arguments)
{
    before_exec((struct inquiry){obstacle_check_command, name, environ});
    return execvp(name, arguments);
}

static int hooked_fexecve(int fd, char *const *arguments, char *const *environment)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    before_exec((struct inquiry){obstacle_check_file, path, environment});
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
