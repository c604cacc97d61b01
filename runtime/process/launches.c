#include "runtime/process/launches.h"

#include <mqueue.h>
#include <netdb.h>
#include <signal.h>
#include <threads.h>
#include <time.h>

#include "runtime/hooks/got.h"
#include "runtime/process/handler/dispatch.h"
#include "runtime/process/threads.h"

typedef void *thread_routine(void *argument);
typedef void notification(union sigval value);

enum {
    MAX_LAUNCHES = 1 << 16, /* threads that are made and have not yet run */
    MAX_NOTIFICATIONS = 16
};

/* Not from malloc: the new thread would free it, and so get an arena of 64 MB. */
struct launch {
    thread_routine *_Atomic routine; /* NULL when free */
    void *argument;
};

static struct launch *launches;
static notification *_Atomic notifications[MAX_NOTIFICATIONS];

/* NULL when the thread is to start unseen. */
static struct launch *claim_launch(thread_routine *routine, void *argument)
{
    for (size_t i = 0; routine && launches && agent_is_running() && i < MAX_LAUNCHES; i++) {
        thread_routine *none = NULL;
        if (!launches[i].routine &&
            atomic_compare_exchange_strong(&launches[i].routine, &none, routine)) {
            launches[i].argument = argument;
            return &launches[i];
        }
    }
    return NULL;
}

static void *run_launch(void *claimed)
{
    struct launch *launch = claimed;
    void *argument = launch->argument;
    return thread_run(atomic_exchange(&launch->routine, NULL), argument);
}

static int hooked_pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                                 thread_routine *routine, void *argument)
{
    struct launch *launch = claim_launch(routine, argument);
    if (!launch)
        return pthread_create(handle, attributes, routine, argument);
    int status = pthread_create(handle, attributes, run_launch, launch);
    if (status != 0)
        launch->routine = NULL;
    return status;
}

/* Every kind of routine takes one word, and returns one or none. */
#define AS_ROUTINE(function) ((thread_routine *)(void (*)(void))(function))

static int run_c11_launch(void *launch)
{
    return (int)(intptr_t)run_launch(launch);
}

static int hooked_thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct launch *launch = claim_launch(AS_ROUTINE(routine), argument);
    if (!launch)
        return thrd_create(handle, routine, argument);
    int status = thrd_create(handle, run_c11_launch, launch);
    if (status != thrd_success)
        launch->routine = NULL;
    return status;
}

/* A timer's thread inherits a full mask from libc's helper. A host that has no handler for our
 * signal cannot have meant that one. */
static void notify(size_t index, union sigval value)
{
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, CLOCK_SIGNAL);
    if (agent_is_running() && !host_has_handler())
        pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
    thread_run(AS_ROUTINE(notifications[index]), value.sival_ptr);
}

/* The value is the host's and may be used at any later time, so each of its functions gets a
 * stand-in of its own, for good. */
#define EACH_NOTIFIER(X)                                                                           \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_NOTIFIER(index)                                                                     \
    static void notify_##index(union sigval value)                                                 \
    {                                                                                              \
        notify(index, value);                                                                      \
    }
#define LIST_NOTIFIER(index) notify_##index,

EACH_NOTIFIER(DEFINE_NOTIFIER)

static notification *const notifiers[MAX_NOTIFICATIONS] = {EACH_NOTIFIER(LIST_NOTIFIER)};

/* Returns `copy`, or the event itself if it starts no thread or there is no stand-in left. */
static struct sigevent *with_notifier(const struct sigevent *event, struct sigevent *copy)
{
    for (size_t i = 0; event && event->sigev_notify == SIGEV_THREAD && i < MAX_NOTIFICATIONS; i++) {
        notification *found = NULL;
        if (atomic_compare_exchange_strong(&notifications[i], &found,
                                           event->sigev_notify_function) ||
            found == event->sigev_notify_function) {
            *copy = *event;
            copy->sigev_notify_function = notifiers[i];
            return copy;
        }
    }
    return (struct sigevent *)event;
}

static int hooked_timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    struct sigevent copy;
    return timer_create(clock, with_notifier(event, &copy), timer);
}

static int hooked_mq_notify(mqd_t queue, const struct sigevent *event)
{
    struct sigevent copy;
    return mq_notify(queue, with_notifier(event, &copy));
}

static int hooked_getaddrinfo_a(int mode, struct gaicb *requests[], int count,
                                struct sigevent *event)
{
    struct sigevent copy;
    return getaddrinfo_a(mode, requests, count,
                         mode == GAI_NOWAIT ? with_notifier(event, &copy) : event);
}

static void attach(void)
{
    static const struct hook hooks[] = {
        HOOK(pthread_create, hooked_pthread_create), HOOK(thrd_create, hooked_thrd_create),
        HOOK(timer_create, hooked_timer_create),     HOOK(mq_notify, hooked_mq_notify),
        HOOK(getaddrinfo_a, hooked_getaddrinfo_a),
    };
    if (!launches)
        launches = agent_map(MAX_LAUNCHES * sizeof *launches);
    got_add_hooks(hooks, COUNT_OF(hooks));
}

const struct probe launch_probe = {.attach = attach};
