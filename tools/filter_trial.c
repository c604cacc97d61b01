/* A process cannot read its filters, so a throw-away child makes each call. It first adds a filter
 * that fails them all: nothing is carried out, but a kill or a trap still takes precedence. */
#include "tools/filter_trial.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "base/signal_mask.h"
#include "protocol/filters.h"

static bool fail_all_calls(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(steps), steps},
                 0L, 0L) == 0;
}

static void make_call(const struct system_call *call, long anything)
{
    long words[SYSTEM_CALL_ARGUMENTS];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = call->arguments[i].is_known ? (long)call->arguments[i].value : anything;
    syscall(call->number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* Returns the exit status. */
static int try_calls(const struct system_call *calls, bool has_threads,
                     const char *volatile *trying)
{
    enum {
        SOME_NUMBER = 1 << 20
    };
    prctl(PR_SET_DUMPABLE, 0L);
    if (!fail_all_calls())
        return 1;
    for (const struct system_call *call = calls; call->name; call++) {
        if (call->number == SYS_exit_group || (call->need == NEED_WALL && !has_threads))
            continue;
        *trying = call->name;
        make_call(call, 0);
        make_call(call, SOME_NUMBER);
    }
    return 0;
}

/* The child has no exit signal, so nothing is left pending for the program. */
static bool child_survives(const struct system_call *calls, bool has_threads,
                           const char *volatile *trying)
{
    int status = 0;
    sigset_t previous = block_all_signals();
    pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child == 0)
        _exit(try_calls(calls, has_threads, trying));
    if (child > 0)
        waitpid(child, &status, (int)__WCLONE);
    restore_signals(&previous);
    /* Where no child can be had, starting the recorder fails next, and says why. */
    return status == 0;
}

bool filters_allow_calls(const struct system_call *calls, bool has_threads, struct error *error)
{
    if (!filters_count())
        return true;
    const char **trying =
        mmap(NULL, sizeof *trying, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (trying == MAP_FAILED)
        return FAIL_NO_MEMORY(error);
    *trying = "prctl";
    bool ok = child_survives(calls, has_threads, trying) ||
              FAIL(error, "a seccomp filter forbids a call of rtprof's; allow %s", *trying);
    munmap((void *)trying, sizeof *trying);
    return ok;
}
