/* Starts rt-record's recording when the agent is loaded into a process under it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/ending.h"
#include "agent/exec.h"
#include "agent/inheritance.h"
#include "agent/recordings.h"
#include "protocol/filters.h"
#include "protocol/obstacle.h"
#include "runtime/handler/state.h"
#include "runtime/hooks/own_calls.h"
#include "runtime/lock.h"

static void complain(const char *reason)
{
    fprintf(stderr, "rtprof: not profiling %s: %s\n", program_invocation_short_name, reason);
}

/* Whoever found a filter harmful has already said so. */
static bool filters_allow_start(void)
{
    enum filter_state state = filters_state();
    if (state == FILTERS_UNJUDGED) {
        complain("it has a seccomp filter that rtprof did not see being set; start rt-record "
                 "inside the sandbox");
        filters_add_harmful();
    }
    return state == FILTERS_HARMLESS;
}

static bool is_first_process(void)
{
    const char *first = secure_getenv(FIRST_PROCESS_VARIABLE);
    return first && strtol(first, NULL, 10) == getpid();
}

/* Not on stderr, where a script may be reading what a tool prints. */
static void report_unfit_libc(const char *recorder)
{
    char text[CHANNEL_TEXT_SIZE];
    if (glibc_version())
        snprintf(text, sizeof text,
                 "%.512s is not profiled: it runs on glibc %s; run it on " OLDEST_LIBC " or later",
                 program_invocation_name, glibc_version());
    else
        snprintf(text, sizeof text,
                 "%.512s is not profiled: it does not run on glibc; build it for glibc",
                 program_invocation_name);
    obstacle_report(recorder, text, is_first_process());
}

static void start_outer_recording(const char *recorder, const char *text)
{
    struct recording *recording = &agent.recordings[RECORDING_OUTER];
    struct settings settings;
    struct error error;
    if (is_first_process())
        ending_watch(recorder);
    inheritance_remember();
    exec_watch(recorder, is_first_process());
    errno = 0;
    bool ok = (settings_parse(text, &settings) ||
               FAIL(&error, SETTINGS_VARIABLE " is not from this version of rt-record")) &&
              recording_open(recording, &settings, recorder, &error) &&
              recording_resume(recording, &error);
    /* A recorder that has finished is no trouble: a daemon may start programs for years after. */
    if (!ok && errno != ECONNREFUSED)
        complain(error.message);
}

static __attribute__((constructor(101))) void before_all_else(void)
{
    int saved = errno;
    own_calls_bind_to_libc();
    if (libc_is_unfit())
        agent_retire();
    errno = saved;
}

static __attribute__((constructor)) void on_load(void)
{
    int saved = errno;
    const char *recorder = secure_getenv(RECORDER_VARIABLE);
    const char *text = secure_getenv(SETTINGS_VARIABLE);
    if (recorder && text && filters_allow_start()) {
        if (libc_is_unfit())
            report_unfit_libc(recorder);
        else
            start_outer_recording(recorder, text);
    }
    inheritance_hide_additions();
    errno = saved;
}
