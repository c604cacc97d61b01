#include "tools/record/pusher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "recorder/file/descriptors.h"
#include "tools/push/variables.h"
#include "tools/record/environment.h"

enum {
    FEWEST_QUEUED = 4,
    MOST_QUEUED = 360,
};

/* In a session of its own, so that Ctrl-C does not lose the last interval. Returns an
 * errno value. */
static int spawn(const struct pusher *pusher, const char *mode, int input, int messages, pid_t *pid)
{
    const char *arguments[] = {pusher->program, mode, pusher->url, pusher->service, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    int failure = ENOMEM;
    if (posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&files, messages, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1) == 0)
        failure = posix_spawn(pid, pusher->program, &files, &attributes, (char **)arguments,
                              pusher->environment.items);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static bool start(struct pusher *pusher, const char *mode, int input)
{
    struct push *push = &pusher->push;
    *push = (struct push){0};
    int ends[2];
    int failure = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? 0 : errno;
    if (!failure) {
        failure = spawn(pusher, mode, input, ends[1], &push->pid);
        push->messages = ends[0];
        close(ends[1]);
        if (failure)
            close(ends[0]);
    }
    if (!failure)
        return true;
    push->pid = 0;
    return FAIL(&pusher->problem, "cannot run %s: %s", pusher->program, strerror(failure));
}

static void read_messages(struct pusher *pusher)
{
    char text[PIPE_BUF];
    for (ssize_t size; (size = read(pusher->push.messages, text, sizeof text)) > 1;) {
        text[size - 1] = '\0';
        const char *before_last = strrchr(text, '\n');
        error_format(&pusher->problem, "%s", before_last ? before_last + 1 : text);
        pusher->push.has_trouble = true;
    }
}

/* Does nothing while it runs, if `wait_options` say so. The check may run with SIGCHLD ignored; its
 * status is unknown then, but it speaks only when it fails. */
static void reap(struct pusher *pusher, int wait_options)
{
    struct push *push = &pusher->push;
    int status = 0;
    pid_t ended = waitpid(push->pid, &status, wait_options);
    read_messages(pusher);
    if (!ended)
        return;
    close(push->messages);
    push->pid = 0;
    pusher->failures += ended < 0 ? push->has_trouble : status != 0;
    if (WIFSIGNALED(status) && !push->has_trouble)
        error_format(&pusher->problem, "the push was stopped: %s", strsignal(WTERMSIG(status)));
}

void pusher_hide_credentials(void)
{
    unsetenv(PUSH_USER_VARIABLE);
    unsetenv(PUSH_PASSWORD_VARIABLE);
    unsetenv(PUSH_TOKEN_VARIABLE);
}

bool pusher_open(struct pusher *pusher, const char *url, const char *service, uint64_t kept_files,
                 struct error *error)
{
    *pusher = (struct pusher){.url = url, .service = service, .kept_files = kept_files};
    if (!find_in_libdir("rtprof/push", pusher->program, error))
        return false;
    /* The strings that a process starts with outlive setenv and unsetenv. */
    for (char **variable = environ; *variable; variable++)
        if (!ARRAY_PUSH(&pusher->environment, *variable))
            return FAIL_NO_MEMORY(error);
    if (!ARRAY_PUSH(&pusher->environment, NULL))
        return FAIL_NO_MEMORY(error);
    pusher_hide_credentials();
    /* The check reads nothing from its input. */
    if (start(pusher, "check", STDIN_FILENO))
        reap(pusher, 0);
    return !*pusher->problem.message || FAIL(error, "--push: %s", pusher->problem.message);
}

static int take_oldest(struct pusher *pusher)
{
    int fd = pusher->waiting.items[0];
    memmove(pusher->waiting.items, pusher->waiting.items + 1, --pusher->waiting.count * sizeof fd);
    return fd;
}

size_t pusher_advance(struct pusher *pusher)
{
    if (pusher->push.pid)
        reap(pusher, WNOHANG);
    if (!pusher->push.pid && pusher->waiting.count) {
        int fd = take_oldest(pusher);
        pusher->failures += !start(pusher, "send", fd);
        close(fd);
    }
    return pusher->waiting.count + (pusher->push.pid != 0);
}

/* A queued file takes up disk even after --keep has removed it. */
static size_t queue_limit(const struct pusher *pusher)
{
    uint64_t most = min_u64(MOST_QUEUED, descriptors_limit() / 8);
    return max_u64(FEWEST_QUEUED, pusher->kept_files ? min_u64(pusher->kept_files, most) : most);
}

/* A push that is merely slow goes on, or with a slow server none would ever finish. */
static void give_up_oldest(struct pusher *pusher)
{
    if (pusher->push.pid && pusher->push.has_trouble) {
        kill(pusher->push.pid, SIGKILL);
        reap(pusher, 0);
        return;
    }
    close(take_oldest(pusher));
    pusher->failures++;
    if (!*pusher->problem.message)
        error_format(&pusher->problem, "the server is too slow, so intervals are skipped");
}

void pusher_send(struct pusher *pusher, int fd)
{
    if (!pusher->url)
        return;
    pusher->intervals++;
    if (pusher_advance(pusher) >= queue_limit(pusher))
        give_up_oldest(pusher);
    /* Not a duplicate, which could not be read and would keep the output's lock. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int input = open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0 || !ARRAY_PUSH(&pusher->waiting, input)) {
        error_format(&pusher->problem, "cannot queue an interval: %s", strerror(errno));
        pusher->failures++;
        if (input >= 0)
            close(input);
    }
    pusher_advance(pusher);
}

size_t pusher_wait(struct pusher *pusher, uint64_t patience_ns)
{
    const struct timespec pause = timespec_of(5 * NS_PER_MS);
    uint64_t deadline_ns = monotonic_ns() + patience_ns;
    size_t left;
    while ((left = pusher_advance(pusher)) && monotonic_ns() < deadline_ns)
        nanosleep(&pause, NULL);
    return left;
}
