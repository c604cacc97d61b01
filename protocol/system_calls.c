#include "protocol/system_calls.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "arch/arch.h"

// clang-format off
#define IS(value) {true, (value)}
#define VITAL(name) {#name, SYS_##name, NEED_VITAL, {{0}}}
#define AGENT(name) {#name, SYS_##name, NEED_AGENT, {{0}}}
#define AGENT_WITH(name, ...) {#name, SYS_##name, NEED_AGENT, {__VA_ARGS__}}
#define WALL(name) {#name, SYS_##name, NEED_WALL, {{0}}}
#define WALL_WITH(name, ...) {#name, SYS_##name, NEED_WALL, {__VA_ARGS__}}
#define OUTSIDE(name) {#name, SYS_##name, NEED_OUTSIDE, {{0}}}
#define OUTSIDE_WITH(name, ...) {#name, SYS_##name, NEED_OUTSIDE, {__VA_ARGS__}}

#define AS_THREAD (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)
#define AS_PTHREAD (AS_THREAD | CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

/* Arguments are given where filters commonly look at them. */
const struct system_call system_calls[] = {
    VITAL(rt_sigreturn), VITAL(rt_sigprocmask), VITAL(futex), VITAL(getpid), VITAL(gettid),
    VITAL(exit),

    /* Clocks and signals. */
    AGENT(clock_gettime), AGENT(clock_getres), AGENT(nanosleep), AGENT(getcpu), AGENT(getrusage),
    AGENT(timer_create), AGENT(timer_settime), AGENT(timer_delete),
    AGENT(rt_sigaction), AGENT(sigaltstack), AGENT(tgkill),
    AGENT_WITH(fcntl, [1] = IS(F_GETSIG)),

    /* Memory. */
    AGENT_WITH(mmap, [2] = IS(PROT_READ | PROT_WRITE)), AGENT_WITH(mmap, [2] = IS(PROT_NONE)),
    AGENT_WITH(mprotect, [2] = IS(PROT_READ | PROT_WRITE)),
    AGENT_WITH(mprotect, [2] = IS(PROT_READ)), AGENT_WITH(mprotect, [2] = IS(PROT_NONE)),
    AGENT_WITH(madvise, [2] = IS(MADV_NOHUGEPAGE)), AGENT_WITH(madvise, [2] = IS(MADV_WIPEONFORK)),
    AGENT_WITH(madvise, [2] = IS(MADV_DONTNEED)),
    AGENT(munmap), AGENT(mremap), AGENT(brk), AGENT(getrandom),
    AGENT_WITH(prlimit64, [0] = IS(0), [2] = IS(0)),

    /* Threads, and the processes of snapshots, which can be asked for at any time. */
    AGENT_WITH(clone, [0] = IS(AS_THREAD | CLONE_VFORK)), AGENT_WITH(clone, [0] = IS(AS_THREAD)),
    AGENT_WITH(clone, [0] = IS(0)), AGENT(wait4), AGENT(pipe2),
    AGENT(close_range), AGENT_WITH(unshare, [0] = IS(CLONE_FILES)),
    AGENT_WITH(prctl, [0] = IS(PR_GET_NAME)), AGENT(get_robust_list),

    /* Files. */
    AGENT_WITH(openat, [2] = IS(O_RDONLY | O_CLOEXEC)),
    AGENT_WITH(openat, [2] = IS(O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
    AGENT(read), AGENT(pread64), AGENT(close), AGENT(getdents64), AGENT(newfstatat), AGENT(fstat),
    AGENT(getcwd), AGENT(readlink), AGENT(access),

    /* The look at a program before an exec. */
    AGENT(statfs), AGENT(getxattr), AGENT(getuid), AGENT(getgid),
    AGENT_WITH(prctl, [0] = IS(PR_GET_NO_NEW_PRIVS)),

    /* Reaching the recorder. */
    AGENT(memfd_create), AGENT(ftruncate), AGENT_WITH(fcntl, [1] = IS(F_ADD_SEALS)),
    AGENT(pidfd_open), AGENT(getppid), AGENT(geteuid),
    AGENT_WITH(socket, IS(AF_UNIX), IS(SOCK_SEQPACKET | SOCK_CLOEXEC), IS(0)),
    AGENT_WITH(setsockopt, [1] = IS(SOL_SOCKET), IS(SO_SNDTIMEO)),
    AGENT_WITH(getsockopt, [1] = IS(SOL_SOCKET), IS(SO_PEERCRED)),
    AGENT(connect), AGENT(sendmsg), AGENT(recvfrom), AGENT(poll), AGENT(restart_syscall),

    WALL(clone3), WALL_WITH(clone, [0] = IS(AS_PTHREAD)), WALL(rseq), WALL(set_robust_list),
    WALL_WITH(openat, [2] = IS(O_RDWR)), WALL(write), WALL(process_vm_readv),

    /* The recorder tries perf_event_open for itself, and does without it. */
    OUTSIDE(clone3), OUTSIDE_WITH(clone, [0] = IS(AS_PTHREAD)), OUTSIDE(rseq),
    OUTSIDE_WITH(clone, [0] = IS(CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD)),
    OUTSIDE(set_robust_list), OUTSIDE(futex_waitv), OUTSIDE(setsid), OUTSIDE(exit_group),
    OUTSIDE(alarm), OUTSIDE(rt_sigpending), OUTSIDE(rt_sigtimedwait), OUTSIDE(clock_nanosleep),
    OUTSIDE(kill), OUTSIDE(sendfile), OUTSIDE(sysinfo), OUTSIDE(prlimit64),
    OUTSIDE_WITH(prctl, [0] = IS(PR_GET_CHILD_SUBREAPER)),
    OUTSIDE_WITH(prctl, [0] = IS(PR_SET_CHILD_SUBREAPER)),
    OUTSIDE_WITH(prctl, [0] = IS(PR_GET_SECCOMP)), OUTSIDE_WITH(prctl, [0] = IS(PR_SET_DUMPABLE)),
    OUTSIDE_WITH(prctl, [0] = IS(PR_SET_NAME)),
    OUTSIDE_WITH(socket, IS(AF_UNIX), IS(SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK), IS(0)),
    OUTSIDE(bind), OUTSIDE(listen), OUTSIDE(accept4), OUTSIDE(recvmsg), OUTSIDE(sendto),
    OUTSIDE(ppoll), OUTSIDE_WITH(mmap, [2] = IS(PROT_READ)),
    OUTSIDE(openat), OUTSIDE(write), OUTSIDE(pwrite64), OUTSIDE(lseek), OUTSIDE(dup2),
    OUTSIDE(fcntl), OUTSIDE(ioctl), OUTSIDE(flock), OUTSIDE(faccessat2), OUTSIDE(fstatfs),
    OUTSIDE(link), OUTSIDE(unlink), OUTSIDE(rename), OUTSIDE(mkdir), OUTSIDE(symlink),
    OUTSIDE(fchown), OUTSIDE(fchmod), OUTSIDE(fgetxattr), OUTSIDE(fsetxattr), OUTSIDE(fremovexattr),
    {0},
};

const struct system_call patching_calls[] = {
    AGENT_WITH(mprotect, [2] = IS(PROT_READ | PROT_EXEC)),
    AGENT_WITH(mprotect, [2] = IS(PROT_READ | PROT_WRITE | PROT_EXEC)),
    {0},
};
// clang-format on
