#include "tools/record/program.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"

/* The signals that would end us, and that people send to a job. */
static bool take_signals(struct program *program)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&signals, numbers[i]);
    sigprocmask(SIG_BLOCK, &signals, &program->original_mask);
    program->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return program->signals >= 0;
}

static int refuse_program(const char *name, int failure, struct error *error)
{
    if (failure == ENOENT || failure == ENOTDIR) {
        error_format(error, "cannot run %s: not found; check its name, its interpreter and PATH",
                     name);
        return EXIT_NOT_FOUND;
    }
    error_format(error, "cannot run %s: %s; name an executable file", name, strerror(failure));
    return EXIT_CANNOT_EXECUTE;
}

/* Not posix_spawn, which cannot hand on an ignored SIGCHLD or run a script without "#!". */
int program_start(struct program *program, char **arguments, struct error *error)
{
    int report[2];
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    if (!take_signals(program) || pipe2(report, O_CLOEXEC) != 0 || (program->pid = fork()) < 0) {
        error_format(error, "cannot start a process: %s; check `ulimit -a`", strerror(errno));
        return EXIT_RECORDER_FAILED;
    }
    if (program->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &program->original_mask, NULL);
        execvp(arguments[0], arguments);
        (void)!write(report[1], &errno, sizeof errno);
        _exit(EXIT_NOT_FOUND);
    }
    int failure = 0;
    close(report[1]);
    (void)!read(report[0], &failure, sizeof failure);
    close(report[0]);
    if (!failure)
        return 0;
    waitpid(program->pid, NULL, 0);
    return refuse_program(arguments[0], failure, error);
}

/* The terminal signals the whole job, so the program already has those; only a session's leader
 * gets the hang-up alone. */
static bool is_for_program(const struct program *program, const struct signalfd_siginfo *info)
{
    if (info->ssi_code == SI_KERNEL)
        return info->ssi_signo == SIGALRM || (info->ssi_signo == SIGHUP && getsid(0) == getpid());
    return info->ssi_signo != SIGCHLD && (pid_t)info->ssi_pid != program->pid;
}

bool program_has_ended(struct program *program, struct outcome *outcome)
{
    struct signalfd_siginfo info;
    while (read(program->signals, &info, sizeof info) == sizeof info)
        if (is_for_program(program, &info))
            kill(program->pid, (int)info.ssi_signo);
    int status;
    struct rusage usage;
    if (wait4(program->pid, &status, WNOHANG, &usage) != program->pid)
        return false;
    *outcome = (struct outcome){
        .is_complete = WIFEXITED(status),
        .has_status = true,
        .exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .program_cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime)};
    return true;
}

/* Returns how many variables the process has. */
static size_t search_environment(const char *pid, const char *text, bool *found)
{
    char path[300];
    snprintf(path, sizeof path, "/proc/%s/environ", pid);
    FILE *file = fopen(path, "re");
    char *variable = NULL;
    size_t size = 0, count = 0;
    for (; file && !*found && getdelim(&variable, &size, '\0', file) > 0; count++)
        *found = strstr(variable, text) != NULL;
    free(variable);
    if (file)
        fclose(file);
    return count;
}

/* In the middle of an exec the environment reads as empty, so that is tried again. */
static bool environment_mentions(const char *pid, const char *recorder)
{
    enum {
        ATTEMPTS = 5,
        PAUSE_US = 500
    };
    char program[300];
    bool found = false;
    snprintf(program, sizeof program, "/proc/%s/exe", pid);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (search_environment(pid, recorder, &found) || access(program, F_OK) != 0)
            break;
        usleep(PAUSE_US);
    }
    return found;
}

bool program_left_descendants(const struct program *program, const char *recorder)
{
    DIR *processes = opendir("/proc");
    bool found = false;
    for (struct dirent *entry; processes && !found && (entry = readdir(processes));)
        found = strtol(entry->d_name, NULL, 10) > program->pid &&
                environment_mentions(entry->d_name, recorder);
    if (processes)
        closedir(processes);
    return found;
}
