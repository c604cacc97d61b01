#include "tools/attach/helper.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/signal_mask.h"

struct report {
    bool ok;
    struct error error;
    char state[];
};

static _Noreturn void help(helper_work *work, void *state, size_t size, struct report *report)
{
    setsid();
    prctl(PR_SET_NAME, "rtprof-helper");
    /* If it is ignored, the kernel does not tell of a stop. */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    sigset_t limit;
    sigemptyset(&limit);
    sigaddset(&limit, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &limit, NULL);
    bool ok = work(state, &report->error);
    memcpy(report->state, state, size);
    report->ok = ok;
    _exit(0);
}

bool helper_run(helper_work *work, void *state, size_t size, struct error *error)
{
    struct report *report = mmap(NULL, sizeof *report + size, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED)
        return FAIL_NO_MEMORY(error);
    error_format(&report->error, "rt-record's helper was killed; try again");
    memcpy(report->state, state, size);
    sigset_t previous = block_all_signals();
    pid_t child = fork();
    if (child == 0)
        help(work, state, size, report);
    if (child < 0)
        error_format(&report->error, "cannot start a process: %s; raise `ulimit -u`",
                     strerror(errno));
    restore_signals(&previous);
    int status = 0;
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        error_format(&report->error, "a thread stayed in a signal handler or an exec, and was let "
                                     "go; try again");
    bool ok = report->ok;
    if (!ok)
        *error = report->error;
    memcpy(state, report->state, size);
    munmap(report, sizeof *report + size);
    return ok;
}
