#include "agent/exec.h"

#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "agent/inheritance.h"
#include "base/common.h"
#include "gcprof/heap/process.h"
#include "protocol/channel.h"
#include "protocol/obstacle.h"
#include "runtime/handler/send.h"
#include "runtime/hooks/got.h"
#include "runtime/hooks/own_calls.h"
#include "runtime/lock.h"
#include "runtime/process/own_descriptors.h"

/* One call of the exec or the posix_spawn family. */
struct launch {
    const char *name;
    char *const *arguments, *const *environment;
    bool searches_path;
    const int *fd; /* fexecve's */
    bool spawns;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;

    enum inheritance inheritance;
    bool needs_additions;
};

static pid_t first_pid;
static char recorder_name[CHANNEL_NAME_SIZE];

/* Returns an error number, as posix_spawn does. */
static int pass_on(void *argument, char *const *environment)
{
    const struct launch *launch = argument;
    if (launch->spawns)
        return (launch->searches_path ? posix_spawnp : posix_spawn)(
            launch->pid, launch->name, launch->actions, launch->attributes, launch->arguments,
            environment);
    if (launch->fd)
        fexecve(*launch->fd, launch->arguments, environment);
    else if (launch->searches_path)
        execvpe(launch->name, launch->arguments, environment);
    else
        execve(launch->name, launch->arguments, environment);
    return errno;
}

static bool replaces_first_process(const struct launch *launch)
{
    return !launch->spawns && first_pid && getpid() == first_pid;
}

static void inquire(void *argument)
{
    struct launch *launch = argument;
    char text[CHANNEL_TEXT_SIZE];
    const char *known = launch->inheritance == INHERITANCE_FOREIGN   ? "another rt-record has it"
                        : launch->inheritance == INHERITANCE_DROPPED ? inheritance_obstacle()
                                                                     : NULL;
    if (!obstacle_describe(launch->name, launch->searches_path, known, text))
        launch->needs_additions = launch->inheritance == INHERITANCE_DROPPED && !known;
    else
        obstacle_report(recorder_name, text, replaces_first_process(launch));
}

/* A child whose environment is whole costs no system call but getpid. */
static void look_ahead(struct launch *launch)
{
    if (agent_is_retired() || !*recorder_name)
        return;
    int saved = errno;
    launch->inheritance = inheritance_in(launch->environment);
    bool matters = launch->inheritance == INHERITANCE_DROPPED || replaces_first_process(launch);
    if (matters && (__libc_single_threaded || !own_descriptors_call(inquire, launch)))
        inquire(launch);
    errno = saved;
}

/* The new program would get a SIGCHLD from each, and a zombie. A vfork child has none. */
static void await_snapshots(void)
{
    if (!agent_is_retired() && snapshot_processes_exist() && agent.pid == getpid())
        snapshot_processes_await(false);
}

static int follow(struct launch launch)
{
    if (!launch.spawns)
        await_snapshots();
    look_ahead(&launch);
    int failure = launch.needs_additions
                      ? inheritance_call_with(launch.environment, pass_on, &launch)
                      : E2BIG;
    /* The additions must not be what makes it fail. */
    if (failure == E2BIG)
        failure = pass_on(&launch, launch.environment);
    return launch.spawns ? failure : -1;
}

static int hooked_execve(const char *path, char *const *arguments, char *const *environment)
{
    return follow(
        (struct launch){.name = path, .arguments = arguments, .environment = environment});
}

static int hooked_execvpe(const char *name, char *const *arguments, char *const *environment)
{
    return follow((struct launch){
        .name = name, .arguments = arguments, .environment = environment, .searches_path = true});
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
    return follow((struct launch){
        .name = path, .arguments = arguments, .environment = environment, .fd = &fd});
}

#define SPAWN_HOOK(hook, searches)                                                                 \
    static int hook(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,       \
                    const posix_spawnattr_t *attributes, char *const *arguments,                   \
                    char *const *environment)                                                      \
    {                                                                                              \
        return follow((struct launch){.name = name,                                                \
                                      .arguments = arguments,                                      \
                                      .environment = environment,                                  \
                                      .searches_path = (searches),                                 \
                                      .spawns = true,                                              \
                                      .pid = pid,                                                  \
                                      .actions = actions,                                          \
                                      .attributes = attributes});                                  \
    }

SPAWN_HOOK(hooked_posix_spawn, false)
SPAWN_HOOK(hooked_posix_spawnp, true)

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

/* These two start their shell by a call that no hook sees. */
static void before_shell(const char *command)
{
    if (command && !agent_is_retired() && inheritance_in(environ) == INHERITANCE_DROPPED)
        agent_warn("A command that was run by system or popen is not profiled, since its parent's "
                   "environment lacks LD_PRELOAD or the RTPROF_ variables; pass them on.");
}

static int hooked_system(const char *command)
{
    before_shell(command);
    return system(command);
}

static FILE *hooked_popen(const char *command, const char *mode)
{
    before_shell(command);
    return popen(command, mode);
}

static void hook_execs(void)
{
    static const struct hook hooks[] = {HOOK(execve, hooked_execve), HOOK(execvpe, hooked_execvpe),
                                        HOOK(execv, hooked_execv),   HOOK(execvp, hooked_execvp),
                                        HOOK(execl, hooked_execl),   HOOK(execle, hooked_execle),
                                        HOOK(execlp, hooked_execlp), HOOK(fexecve, hooked_fexecve)};
    got_add_hooks(hooks, COUNT_OF(hooks));
}

const struct probe exec_probe = {.attach = hook_execs};

void exec_watch(const char *recorder, bool is_first)
{
    static const struct hook hooks[] = {HOOK(posix_spawn, hooked_posix_spawn),
                                        HOOK(posix_spawnp, hooked_posix_spawnp),
                                        HOOK(popen, hooked_popen)};
    static const struct hook system_hook = HOOK(system, hooked_system);
    first_pid = is_first ? getpid() : 0;
    snprintf(recorder_name, sizeof recorder_name, "%s", recorder);
    if (!agent_lock())
        return;
    got_add_hooks(hooks, COUNT_OF(hooks));
    /* A library may use that plain word for a function or a variable of its own. */
    if (function_is_libcs(system))
        got_add_hooks(&system_hook, 1);
    agent_unlock();
}
