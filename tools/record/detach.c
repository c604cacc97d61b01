/* A go-between forks the recorder and exits, which leaves the recorder to init. The go-between has
 * no exit signal, so nothing is left pending for the program. Process 1 would get the orphan back
 * as an ordinary child; there the go-between, which `wait` does not see, is the recorder itself. */
#include "tools/record/detach.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "base/signal_mask.h"

void detach_descriptor(int fd)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0) {
        close(fd);
        return;
    }
    dup2(null, fd);
    close(null);
}

/* Our own all close on exec, and none that came through one does. */
static void close_inherited_descriptors(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    if (descriptors)
        closedir(descriptors);
    detach_descriptor(STDIN_FILENO);
    detach_descriptor(STDOUT_FILENO);
}

static void unblock_faults(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    sigset_t faults;
    sigemptyset(&faults);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&faults, numbers[i]);
    sigprocmask(SIG_UNBLOCK, &faults, NULL);
}

/* _Fork, so that an outer rt-record does not take the recorder for a daemon. */
static _Noreturn void go_between(void (*run)(void *), void *argument, bool stays)
{
    pid_t recorder = stays ? 0 : _Fork();
    if (recorder != 0)
        _exit(recorder < 0 ? errno : 0);
    setsid();
    close_inherited_descriptors();
    unblock_faults();
    signal(SIGCHLD, SIG_DFL);
    run(argument);
    _exit(0);
}

/* Returns an errno value. */
static int start(void (*run)(void *), void *argument)
{
    bool stays = getpid() == 1;
    int status = 0;
    pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child == 0)
        go_between(run, argument, stays);
    if (child < 0 || (!stays && waitpid(child, &status, (int)__WCLONE) < 0))
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

bool detach(void (*run)(void *argument), void *argument, struct error *error)
{
    int adopts_orphans = 0;
    sigset_t previous = block_all_signals();
    prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans);
    prctl(PR_SET_CHILD_SUBREAPER, 0L);
    int failure = start(run, argument);
    prctl(PR_SET_CHILD_SUBREAPER, (long)adopts_orphans);
    restore_signals(&previous);
    return !failure ||
           FAIL(error, "cannot start the recorder: %s; check `ulimit -a`", strerror(failure));
}
