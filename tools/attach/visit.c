#include "tools/attach/visit.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/common.h"
#include "base/process.h"
#include "tools/attach/entry.h"
#include "tools/attach/sockets.h"

enum {
    /* The agent may have to wait for the end of a collection. */
    PATIENCE_SECONDS = 120,
    ARRIVAL_SECONDS = 30,
    LOOK_MS = 100,
    PAUSE_US = 200,
};

static const uint64_t threads_patience_ns = 500 * NS_PER_MS;

static bool is_held(const struct target *target)
{
    struct task task;
    return task_read(target->pid, target->tid, &task) && task.state == 'T';
}

/* False after that time, or when the program has gone. */
static bool await(const struct visit *visit, int fd, uint64_t seconds, bool outwaits_stop)
{
    for (uint64_t start_ns = monotonic_ns(); monotonic_ns() - start_ns < seconds * NS_PER_SECOND;) {
        bool is_hopeless =
            !target_is_same_program(&visit->target) || (!outwaits_stop && is_held(&visit->target));
        if (visit->server ? server_step(visit->server, fd)
                          : poll(&(struct pollfd){fd, POLLIN, 0}, 1, LOOK_MS) > 0)
            return true;
        if (is_hopeless)
            break;
    }
    return false;
}

static bool explain_silence(const struct visit *visit, struct error *error)
{
    if (process_has_ended(visit->target.pid))
        return FAIL(error, "it has ended; give the id of one that runs");
    if (!target_is_same_program(&visit->target))
        return FAIL(error, "it has just ended or become another program; try again");
    return FAIL(error, "the agent did not answer, and will leave by itself; see whether the "
                       "process is stuck, or short of threads or memory");
}

bool visit_await_answer(struct visit *visit, struct error *error)
{
    struct visit_message message;
    while (await(visit, visit->link, PATIENCE_SECONDS, true) &&
           recv(visit->link, &message, sizeof message, MSG_DONTWAIT) == sizeof message) {
        if (message.type != VISIT_OFFER_STACK)
            return !*message.text || FAIL(error, "%.*s", CHANNEL_TEXT_SIZE - 1, message.text);
        if (!ARRAY_PUSH(&visit->offered_stacks, message.stack))
            return FAIL_NO_MEMORY(error);
    }
    /* The kernel ends our threads a moment before the rest. */
    poll(NULL, 0, LOOK_MS);
    return explain_silence(visit, error);
}

/* Anyone can connect, but only the target is listened to. */
static bool accept_agent(struct visit *visit, int listener, struct error *error)
{
    while (visit->link < 0 && await(visit, listener, ARRIVAL_SECONDS, true)) {
        struct ucred peer = {0};
        int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        if (peer.pid == visit->target.pid)
            visit->link = fd;
        else if (fd >= 0)
            close(fd);
    }
    return visit->link >= 0 || explain_silence(visit, error);
}

static size_t count_visitors(const struct target *target)
{
    task_list tasks = {0};
    size_t count = 0;
    target_list_tasks(target, &tasks);
    ARRAY_EACH(task, &tasks)
        count += strcmp(task->name, HIDDEN_THREAD_NAME) == 0;
    ARRAY_FREE(&tasks);
    return count;
}

bool visit_begin(struct visit *visit, struct cargo *cargo, struct error *error)
{
    visit->link = -1;
    visit->earlier_visitors = count_visitors(&visit->target);
    int listener = sockets_listen(&visit->target, cargo->order.link, error);
    if (listener < 0)
        return false;
    bool ok = entry_make(&visit->target, &visit->layout, cargo, error) &&
              accept_agent(visit, listener, error);
    close(listener);
    return ok && visit_await_answer(visit, error);
}

bool visit_end(struct visit *visit)
{
    struct visit_message message = {.type = VISIT_LEAVE};
    if (visit->link < 0)
        return true;
    visit_send(visit->link, &message);
    bool has_left = false;
    while (!has_left && await(visit, visit->link, PATIENCE_SECONDS, false))
        has_left = recv(visit->link, &message, sizeof message, MSG_DONTWAIT) <= 0;
    close(visit->link);
    visit->link = -1;
    for (uint64_t start_ns = monotonic_ns();
         has_left && count_visitors(&visit->target) > visit->earlier_visitors &&
         monotonic_ns() - start_ns < threads_patience_ns;)
        usleep(PAUSE_US);
    return has_left || !target_is_same_program(&visit->target);
}
