#include "tools/attach/seccomp.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "protocol/filter_judge.h"
#include "tools/attach/plan.h"
#include "tools/filter_trial.h"

/* Beside those of the agent and of its monitor of wall time, whose threads are like ours. */
static const struct system_call own_calls[] = {
    {"clone", SYS_clone, NEED_VITAL, {{true, PLAN_CLONE_FLAGS}}},
    {"ppoll", SYS_ppoll, NEED_VITAL, {{0}}},
    {"restart_syscall", SYS_restart_syscall, NEED_VITAL, {{0}}},
    {"close_range", SYS_close_range, NEED_VITAL, {{0}}},
    {"memfd_create", SYS_memfd_create, NEED_VITAL, {{0}}},
    {"prctl", SYS_prctl, NEED_VITAL, {{true, PR_SET_NAME}}},
    {"mmap", SYS_mmap, NEED_VITAL, {[2] = {true, PROT_READ | PROT_EXEC}}},
    {"mmap", SYS_mmap, NEED_VITAL, {[2] = {true, PROT_READ}}},
    {"sendto", SYS_sendto, NEED_VITAL, {{0}}},
    {"waitid", SYS_waitid, NEED_AGENT, {{0}}},
    {"sched_getaffinity", SYS_sched_getaffinity, NEED_AGENT, {{0}}},
    {"kill", SYS_kill, NEED_AGENT, {{0}}},
    {0},
};

static const char *forbidden_among(const struct sock_fprog *filter, const struct system_call *calls)
{
    for (const struct system_call *call = calls; call->name; call++) {
        enum verdict bearable = call->need == NEED_VITAL ? VERDICT_ALLOWS : VERDICT_FAILS;
        if (call->need != NEED_OUTSIDE && filter_judge(filter, call) > bearable)
            return call->name;
    }
    return NULL;
}

/* A container's filters go to every process in it. One that has as many as the first process, and
 * as we, has added none of its own. */
static bool has_only_our_filters(pid_t tid)
{
    long count = task_status_number(tid, "Seccomp_filters");
    return count > 0 && count == task_status_number(getpid(), "Seccomp_filters") &&
           count == task_status_number(1, "Seccomp_filters") &&
           process_shares_namespace(tid, "pid");
}

bool seccomp_allows_visit(const struct tracee *tracee, struct error *error)
{
    static struct sock_filter steps[BPF_MAXINSNS];
    long mode = task_status_number(tracee->tid, "Seccomp");
    if (mode <= SECCOMP_MODE_DISABLED)
        return true;
    if (mode == SECCOMP_MODE_STRICT)
        return FAIL(error, "seccomp's strict mode would kill it; run it without");
    if (has_only_our_filters(tracee->tid))
        return filters_allow_calls(system_calls, true, error) &&
               filters_allow_calls(patching_calls, true, error) &&
               filters_allow_calls(own_calls, true, error);
    for (long index = 0;; index++) {
        long count = ptrace(PTRACE_SECCOMP_GET_FILTER, tracee->tid, index, steps);
        if (count < 0)
            return (errno == ENOENT && index) ||
                   FAIL(error, "its seccomp filter might kill it, and cannot be read; run "
                               "rt-record as root, outside any sandbox");
        const struct sock_fprog filter = {(unsigned short)count, steps};
        const char *call = forbidden_among(&filter, own_calls);
        call = call ? call : forbidden_among(&filter, system_calls);
        call = call ? call : forbidden_among(&filter, patching_calls);
        if (call)
            return FAIL(error, "its seccomp filter forbids a call of rtprof's; allow %s", call);
    }
}
