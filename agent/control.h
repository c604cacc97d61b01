/* How librtprof drives the agent's API recording. The two come from one release; this is not a
 * public interface. The caller makes one call at a time, up to `expect_exit`. */
#ifndef AGENT_CONTROL_H
#define AGENT_CONTROL_H

#include <sys/types.h>

#include "base/common.h"
#include "base/error.h"
#include "formats/settings.h"
#include "include/rtprof.h"

enum {
    CONTROL_MAX_THREADS = 64
};

struct control_request {
    struct settings settings;
    const char *recorder;
    const pid_t *threads;
    size_t thread_count;
};

struct agent_control {
    const char *version;
    bool (*open)(const struct control_request *request, struct error *error);
    /* With `for_thunk`, the calling thread is sampled only inside `call`. */
    bool (*resume)(bool for_thunk, struct error *error);
    /* Calls the function, and cuts the calling thread's stacks at it. They start with `root`, or
     * with the function itself when that is 0. */
    void *(*call)(void *(*function)(void *), void *argument, uint64_t root);
    void (*pause)(void);
    void (*close)(void);
    /* Call before a close that is part of the exit. */
    void (*expect_exit)(void);

    /* Each returns an enum rtprof_status. */
    int (*take_snapshot)(struct error *error);
    int (*skip_calls)(const char *names);
    int (*set_call_profiler)(const struct rtprof_call_profiler *profiler); /* NULL removes it */
};

extern EXPORTED const struct agent_control rtprof_agent_control;

#endif
