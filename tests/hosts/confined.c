/* confined FILTER WAY [COMMAND...]: works, sets a seccomp filter on itself, and then works on in
 * threads and a child, or becomes the command. It ends with status 3. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"
#include "protocol/system_calls.h"

#define ADD(step) (steps[filter.len++] = (struct sock_filter)step)
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

static struct sock_filter steps[BPF_MAXINSNS];
static struct sock_fprog filter = {0, steps};
static _Atomic bool may_end;

static void add_rule(const struct system_call *call, uint32_t action)
{
    unsigned left = 1;
    for (int i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        left += 2 * call->arguments[i].is_known;
    ADD(LOAD(nr));
    ADD(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, left));
    for (int i = 0; i < SYSTEM_CALL_ARGUMENTS; i++) {
        if (!call->arguments[i].is_known)
            continue;
        left -= 2;
        ADD(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8 * i));
        ADD(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->arguments[i].value, 0, left));
    }
    ADD(BPF_STMT(BPF_RET | BPF_K, action));
}

#define RULE(action, name, ...)                                                                    \
    add_rule(&(struct system_call){.number = SYS_##name, __VA_ARGS__}, SECCOMP_RET_##action)
#define ALLOW(name, ...) RULE(ALLOW, name, __VA_ARGS__)
#define WITH(index, value) .arguments[index] = {true, value}

/* What this program, the collector and the loader call when they are alone. */
static void allow_own_calls(void)
{
    static const int numbers[] = {SYS_execve,
                                  SYS_arch_prctl,
                                  SYS_set_tid_address,
                                  SYS_set_robust_list,
                                  SYS_rseq,
                                  SYS_brk,
                                  SYS_mmap,
                                  SYS_munmap,
                                  SYS_mprotect,
                                  SYS_access,
                                  SYS_openat,
                                  SYS_newfstatat,
                                  SYS_fstat,
                                  SYS_read,
                                  SYS_pread64,
                                  SYS_write,
                                  SYS_close,
                                  SYS_prlimit64,
                                  SYS_getrandom,
                                  SYS_clone3,
                                  SYS_futex,
                                  SYS_exit,
                                  SYS_exit_group,
                                  SYS_wait4,
                                  SYS_rt_sigaction,
                                  SYS_rt_sigprocmask,
                                  SYS_clock_gettime};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        add_rule(&(struct system_call){.number = numbers[i]}, SECCOMP_RET_ALLOW);
    ALLOW(madvise, WITH(2, MADV_DONTNEED));
    ALLOW(clone, WITH(0, CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD));
}

static void allow_table(enum call_need most)
{
    allow_own_calls();
    for (const struct system_call *call = system_calls; call->name; call++)
        if (call->need <= most)
            add_rule(call, SECCOMP_RET_ALLOW);
    /* To stop threads for a collection, and for the trial of an inherited filter. */
    ALLOW(rt_sigsuspend, );
    ALLOW(clock_nanosleep, );
    ALLOW(sched_yield, );
    ALLOW(sched_getaffinity, );
    ALLOW(prctl, WITH(0, PR_SET_NO_NEW_PRIVS));
    ALLOW(prctl, WITH(0, PR_SET_SECCOMP));
}

static void build_filter(const char *name)
{
    if (strcmp(name, "own") == 0)
        allow_own_calls();
    else if (strcmp(name, "agent") == 0)
        allow_table(NEED_AGENT);
    else if (strcmp(name, "wall") == 0)
        allow_table(NEED_WALL);
    else if (strcmp(name, "all") == 0)
        allow_table(NEED_OUTSIDE);
    bool lists_allowed = filter.len;
    if (strcmp(name, "no_internet") == 0)
        RULE(KILL_PROCESS, socket, WITH(0, AF_INET));
    else if (strcmp(name, "no_sockets") == 0)
        RULE(KILL_PROCESS, socket, );
    else if (strcmp(name, "traps_timers") == 0)
        RULE(TRAP, timer_create, );
    else if (strcmp(name, "keeps_stdin") == 0)
        RULE(KILL_PROCESS, close, WITH(0, 0));
    else if (strcmp(name, "fails_pidfd") == 0)
        RULE(ERRNO | EPERM, pidfd_open, );
    else if (strcmp(name, "no_new_code") == 0)
        for (int prot = PROT_EXEC; prot <= (PROT_EXEC | PROT_READ | PROT_WRITE); prot++)
            RULE(KILL_PROCESS, mprotect, WITH(2, prot));
    else
        CHECK(lists_allowed);
    ADD(BPF_STMT(BPF_RET | BPF_K, lists_allowed ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ALLOW));
}

static void set_filter(const char *way)
{
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    /* As libseccomp probes the kernel. */
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) == -1 && errno == EINVAL);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
    if (strcmp(way, "prctl") == 0)
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    else
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) ==
              0);
}

SITE void before(void)
{
    KEEP(GC_MALLOC_ATOMIC(20000000));
}

SITE void *after(void *unused)
{
    KEEP(GC_MALLOC_ATOMIC(20000000));
    KEEP(burn(0.03) > 0);
    return unused;
}

static void *outlast_filter(void *unused)
{
    while (!may_end)
        burn(0.001);
    return unused;
}

static void work_on(pthread_t earlier)
{
    pthread_t later;
    int status;
    CHECK(pthread_create(&later, NULL, after, NULL) == 0);
    may_end = true;
    CHECK(pthread_join(earlier, NULL) == 0 && pthread_join(later, NULL) == 0);
    pid_t child = fork();
    after(NULL);
    if (child == 0)
        exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void live_strictly(void)
{
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    for (long i = 0; i < 100000000; i++)
        KEEP(i);
    syscall(SYS_exit, 3);
}

int main(int argc, char **argv)
{
    pthread_t earlier;
    /* Marker threads would make calls of their own. */
    setenv("GC_MARKERS", "1", 1);
    GC_INIT();
    if (strcmp(argv[1], "own") == 0)
        GC_disable();
    before();
    if (strcmp(argv[1], "strict") == 0)
        live_strictly();
    if (argc < 4)
        CHECK(pthread_create(&earlier, NULL, outlast_filter, NULL) == 0);
    if (strcmp(argv[1], "none") != 0) {
        build_filter(argv[1]);
        set_filter(argv[2]);
    }
    if (argc > 3)
        return execvp(argv[3], argv + 3);
    work_on(earlier);
    return 3;
}
