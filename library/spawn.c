/* A go-between that shares our memory starts the recorder and exits, which leaves the recorder to
 * init. The go-between has no exit signal, so the host's wait never sees it. Neither copies the
 * host's address space, however large. */
#include "library/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/signal_mask.h"
#include "base/text.h"

enum {
    STACK_BYTES = 64 << 10,
    OUTPUT_FD = 3,
    LISTENER_FD = 4
};

struct launch {
    char *arguments[5];
    char *environment[2];
    int output, listener;
    char *stacks;
    volatile int failure;
};

static char recorder_path[PATH_MAX + 32];

/* At load time, while a relative library path still means what it did. */
static __attribute__((constructor)) void find_recorder(void)
{
    int saved = errno;
    Dl_info library;
    char *path = dladdr(recorder_path, &library) ? realpath(library.dli_fname, NULL) : NULL;
    if (path)
        snprintf(recorder_path, sizeof recorder_path, "%.*srtprof/recorder",
                 (int)(path_basename(path) - path), path);
    free(path);
    errno = saved;
}

static int become_recorder(void *argument)
{
    struct launch *launch = argument;
    int output = fcntl(launch->output, F_DUPFD, LISTENER_FD + 1);
    int listener = fcntl(launch->listener, F_DUPFD, LISTENER_FD + 1);
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < OUTPUT_FD; fd++)
        dup2(null, fd);
    if (dup2(output, OUTPUT_FD) >= 0 && dup2(listener, LISTENER_FD) >= 0) {
        closefrom(LISTENER_FD + 1);
        setsid();
        /* Not execve, whose hook would add the variables of an outer rt-record. */
        syscall(SYS_execve, recorder_path, launch->arguments, launch->environment);
    }
    launch->failure = errno;
    _exit(127);
}

static int go_between(void *argument)
{
    struct launch *launch = argument;
    if (clone(become_recorder, launch->stacks + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD,
              launch) < 0)
        launch->failure = errno;
    _exit(0);
}

/* Signals are blocked meanwhile, or the host's handlers would run in the children, on
 * its memory. */
static void launch_detached(struct launch *launch)
{
    const size_t size = 2 * (size_t)STACK_BYTES;
    launch->stacks = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (launch->stacks == MAP_FAILED) {
        launch->failure = errno;
        return;
    }
    sigset_t previous = block_all_signals();
    pid_t child = clone(go_between, launch->stacks + size, CLONE_VM | CLONE_VFORK, launch);
    if (child < 0)
        launch->failure = errno;
    else
        waitpid(child, NULL, (int)__WCLONE);
    restore_signals(&previous);
    munmap(launch->stacks, size);
}

/* The recorder gets no other variable: above all, not an outer rt-record's. */
static char *library_path_variable(void)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (starts_with(*variable, "LD_LIBRARY_PATH="))
            return *variable;
    return NULL;
}

bool spawn_recorder(const struct settings *settings, const char *thread_pattern, int output,
                    int listener, struct error *error)
{
    char pid[16];
    char text[SETTINGS_TEXT_SIZE];
    snprintf(pid, sizeof pid, "%d", getpid());
    settings_format(settings, text);
    struct launch launch = {
        .arguments = {"rtprof-recorder", pid, text, thread_pattern ? (char *)thread_pattern : ""},
        .environment = {library_path_variable()},
        .output = output,
        .listener = listener};
    launch_detached(&launch);
    return !launch.failure ||
           FAIL(error, "cannot start %s: %s; check the installation and `ulimit -u`", recorder_path,
                strerror(launch.failure));
}
