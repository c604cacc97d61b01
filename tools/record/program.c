#include "tools/record/program.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "base/process.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_THREADS = 20,
    STAT_IS_WAITING = 35,
    STAT_EXIT_CODE = 52,
};

/* The first version of the kernel's struct pidfd_info, which older headers lack. */
struct exit_info {
    uint64_t mask;
    uint32_t unused[13];
    int32_t exit_code;
};

#define GET_EXIT_INFO _IOWR(0xff, 11, struct exit_info)
#define HAS_EXIT_CODE UINT64_C(8)

bool program_open(struct program *program, pid_t pid, struct error *error)
{
    char path[32] = "/proc/self";
    *program = (struct program){.pid = pid};
    if (pid == getpid())
        program->cpu_before_ns = process_cpu_with_children_ns();
    else
        snprintf(path, sizeof path, "/proc/%d", pid);
    program->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (program->directory < 0)
        return FAIL(error, "cannot open %s: %s; mount /proc", path, strerror(errno));
    program->pidfd = (int)syscall(SYS_pidfd_open, program->pid, 0);
    return true;
}

/* False once the process has been reaped. The state comes as its letter. */
static bool read_stat(const struct program *program, long fields[STAT_EXIT_CODE + 1])
{
    char text[2048] = "";
    int fd = openat(program->directory, "stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    (void)!read(fd, text, sizeof text - 1);
    close(fd);
    /* "pid (name) S ...", where the name may hold anything. */
    char *at = strrchr(text, ')');
    if (!at || strlen(at) < 3)
        return false;
    fields[STAT_STATE] = (unsigned char)at[2];
    at += 3;
    for (int i = STAT_STATE + 1; i <= STAT_EXIT_CODE; i++)
        fields[i] = strtol(at, &at, 10);
    return true;
}

bool program_has_ended(const struct program *program)
{
    long fields[STAT_EXIT_CODE + 1];
    if (program->pidfd >= 0)
        return poll(&(struct pollfd){.fd = program->pidfd, .events = POLLIN}, 1, 0) == 1;
    if (!read_stat(program, fields))
        return errno == ESRCH || errno == ENOENT;
    return fields[STAT_STATE] == 'Z' && fields[STAT_THREADS] == 1;
}

/* In this order, because the pidfd has the status from the moment that /proc loses it. /proc shows
 * zeros in both fields to those who may not know. */
static bool read_wait_status(const struct program *program, int *status)
{
    long fields[STAT_EXIT_CODE + 1];
    struct exit_info info = {.mask = HAS_EXIT_CODE};
    if (read_stat(program, fields) && (fields[STAT_EXIT_CODE] || fields[STAT_IS_WAITING])) {
        *status = (int)fields[STAT_EXIT_CODE];
        return true;
    }
    if (ioctl(program->pidfd, GET_EXIT_INFO, &info) != 0 || !(info.mask & HAS_EXIT_CODE))
        return false;
    *status = info.exit_code;
    return true;
}

bool program_read_status(const struct program *program, struct outcome *outcome)
{
    int status;
    if (!read_wait_status(program, &status))
        return false;
    outcome->is_complete = WIFEXITED(status);
    outcome->has_status = true;
    outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + outcome->signal;
    return true;
}

static bool has_file_at(const struct program *program, int number, const struct stat *file)
{
    char name[32];
    struct stat status;
    snprintf(name, sizeof name, "fd/%d", number);
    return fstatat(program->directory, name, &status, 0) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

bool program_shares(const struct program *program, int fd, int *guess)
{
    struct stat file;
    if (fstat(fd, &file) != 0)
        return false;
    if (has_file_at(program, *guess, &file))
        return true;
    struct dirent **entries = NULL;
    int count = scandirat(program->directory, "fd", &entries, NULL, NULL);
    bool found = false;
    for (int i = 0; i < count; i++) {
        if (!found) {
            *guess = (int)strtol(entries[i]->d_name, NULL, 10);
            found = has_file_at(program, *guess, &file);
        }
        free(entries[i]);
    }
    free(entries);
    return found;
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
