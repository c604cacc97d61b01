#include "agent/ending.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/parking.h"
#include "base/process.h"
#include "base/signal_mask.h"
#include "protocol/heap_transfer.h"
#include "protocol/obstacle.h"
#include "runtime/handler/wait.h"
#include "runtime/hooks/got.h"
#include "runtime/hooks/own_calls.h"
#include "runtime/lock.h"
#include "runtime/process/own_descriptors.h"

enum {
    /* The recorder may first have to read the debug information of a large program. */
    PATIENCE_SECONDS = 30,
};

static pid_t first_pid;
static char recorder_name[CHANNEL_NAME_SIZE];
static _Atomic bool is_reporting;
static int quick_status;

static bool may_report(void)
{
    return first_pid && !agent_is_retired() && getpid() == first_pid;
}

static void send_status(void *status)
{
    struct request request = {
        .type = REQUEST_FINISH,
        .values = {(uint64_t)(*(int *)status), process_cpu_with_children_ns()}};
    struct reply reply;
    int seconds = PATIENCE_SECONDS;
    if (agent.recordings[RECORDING_OUTER].settings.heap)
        seconds += SNAPSHOT_PATIENCE_SECONDS;
    channel_send(recorder_name, &request, NULL, 0, &reply, seconds * 1000);
}

/* Safe in a signal handler. Signals stay blocked: alone, one that comes now would be too late.
 * Of threads that exit at once only one goes on, or they would park each other. */
static void report_exit(int status)
{
    if (!may_report())
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    block_all_signals();
    while (atomic_exchange(&is_reporting, true))
        pause_briefly(10 * NS_PER_MS);
    parking_begin();
    if (!own_descriptors_call(send_status, &status))
        send_status(&status);
}

/* libc still has the handlers of libraries that started before us, and its own cleaning up. */
static void report_exit_and_go_on(int status)
{
    if (!may_report())
        return;
    report_exit(status);
    parking_end();
    is_reporting = false;
}

/* This runs after every destructor, because it is registered before the program starts. fcloseall
 * is exit's own flush, which is due next; the closing line must not come amid the program's output.
 */
static void after_exit_handlers(int status, void *unused)
{
    (void)unused;
    if (may_report())
        fcloseall();
    report_exit_and_go_on(status);
}

static void after_quick_exit_handlers(void)
{
    report_exit_and_go_on(quick_status);
}

static __attribute__((noreturn)) void hooked_quick_exit(int status)
{
    quick_status = status;
    quick_exit(status);
}

static __attribute__((noreturn)) void hooked_exit_now(int status)
{
    report_exit(status);
    _exit(status);
}

/* libc's own ends the parent by a call that no hook sees. */
static int hooked_daemon(int keeps_directory, int keeps_streams)
{
    if (!may_report())
        return daemon(keeps_directory, keeps_streams);
    pid_t child = fork();
    if (child > 0)
        hooked_exit_now(0);
    if (child < 0 || setsid() < 0)
        return -1;
    if (!keeps_directory)
        (void)!chdir("/");
    if (keeps_streams)
        return 0;
    int null = open("/dev/null", O_RDWR);
    if (null < 0)
        return -1;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
    return 0;
}

static void send_reason(void *reason)
{
    obstacle_report(recorder_name, reason, true);
}

void ending_give_up(const char *reason)
{
    if (may_report())
        own_descriptors_call(send_reason, (void *)reason);
}

void ending_watch(const char *recorder)
{
    static const struct hook hooks[] = {HOOK(_exit, hooked_exit_now), HOOK(_Exit, hooked_exit_now),
                                        HOOK(quick_exit, hooked_quick_exit)};
    static const struct hook daemon_hook = HOOK(daemon, hooked_daemon);
    first_pid = getpid();
    snprintf(recorder_name, sizeof recorder_name, "%s", recorder);
    on_exit(after_exit_handlers, NULL);
    at_quick_exit(after_quick_exit_handlers);
    if (!agent_lock())
        return;
    got_add_hooks(hooks, COUNT_OF(hooks));
    /* A library may use that plain word for a function or a variable of its own. */
    if (function_is_libcs(daemon))
        got_add_hooks(&daemon_hook, 1);
    agent_unlock();
}
