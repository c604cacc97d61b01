#include "tools/record/pusher.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "tools/push/variables.h"
#include "tools/record/environment.h"

/* In a session of its own, so that Ctrl-C does not lose the last interval. Returns an
 * errno value. */
static int spawn(const struct pusher *pusher, const char *mode, const char *input, int messages,
                 pid_t *pid)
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
    if (posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&files, messages, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1) == 0)
        failure = posix_spawn(pid, pusher->program, &files, &attributes, (char **)arguments,
                              pusher->environment.items);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static bool start(struct pusher *pusher, struct push *push, const char *mode, const char *input)
{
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

/* Returns false while it runs. The status is unknown while SIGCHLD is ignored, but a push that
 * failed has said so. */
static bool reap(struct pusher *pusher, struct push *push, int wait_options)
{
    int status = 0;
    if (waitpid(push->pid, &status, wait_options) == 0)
        return false;
    char message[sizeof pusher->problem.message] = "";
    (void)!read(push->messages, message, sizeof message - 1);
    message[strcspn(message, "\n")] = '\0';
    close(push->messages);
    push->pid = 0;
    if (status == 0 && !*message)
        return true;
    pusher->failures++;
    if (*message || !WIFSIGNALED(status))
        error_format(&pusher->problem, "%s", message);
    else
        error_format(&pusher->problem, "the push was stopped: %s", strsignal(WTERMSIG(status)));
    return true;
}

bool pusher_open(struct pusher *pusher, const char *url, const char *service, struct error *error)
{
    *pusher = (struct pusher){.url = url, .service = service};
    if (!find_in_libdir("rtprof/push", pusher->program, error))
        return false;
    /* The strings that a process starts with outlive setenv and unsetenv. */
    for (char **variable = environ; *variable; variable++)
        if (!ARRAY_PUSH(&pusher->environment, *variable))
            return FAIL_NO_MEMORY(error);
    if (!ARRAY_PUSH(&pusher->environment, NULL))
        return FAIL_NO_MEMORY(error);
    unsetenv(PUSH_USER_VARIABLE);
    unsetenv(PUSH_PASSWORD_VARIABLE);
    unsetenv(PUSH_TOKEN_VARIABLE);
    struct push check;
    if (start(pusher, &check, "check", "/dev/null") && reap(pusher, &check, 0) && !pusher->failures)
        return true;
    return FAIL(error, "--push: %s", pusher->problem.message);
}

size_t pusher_collect(struct pusher *pusher)
{
    size_t running = 0;
    for (struct push *push = pusher->pushes; push < pusher->pushes + MAX_PUSHES; push++)
        running += push->pid && !reap(pusher, push, WNOHANG);
    return running;
}

void pusher_send(struct pusher *pusher, int fd)
{
    if (!pusher->url)
        return;
    pusher->intervals++;
    if (pusher_collect(pusher) == MAX_PUSHES) {
        if (!pusher->failures++)
            error_format(&pusher->problem, "the server is too slow, so intervals are skipped");
        return;
    }
    struct push *push = pusher->pushes;
    while (push->pid)
        push++;
    /* By descriptor, since the file may lose its name before it is read. */
    char input[32];
    snprintf(input, sizeof input, "/proc/self/fd/%d", fd);
    pusher->failures += !start(pusher, push, "send", input);
}

size_t pusher_wait(struct pusher *pusher, uint64_t patience_ns)
{
    const struct timespec pause = timespec_of(5 * NS_PER_MS);
    uint64_t deadline_ns = monotonic_ns() + patience_ns;
    size_t running;
    while ((running = pusher_collect(pusher)) && monotonic_ns() < deadline_ns)
        nanosleep(&pause, NULL);
    return running;
}

void pusher_disown(struct pusher *pusher)
{
    for (struct push *push = pusher->pushes; push < pusher->pushes + MAX_PUSHES; push++) {
        if (push->pid)
            close(push->messages);
        push->pid = 0;
    }
}
