/* Starts rt-record's recording when the agent is loaded into a process under it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/ending.h"
#include "agent/recordings.h"
#include "protocol/filters.h"
#include "runtime/handler/state.h"
#include "runtime/hooks/own_calls.h"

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

static void start_outer_recording(const char *recorder, const char *text)
{
    struct recording *recording = &agent.recordings[RECORDING_OUTER];
    struct settings settings;
    struct error error;
    ending_watch(recorder);
    errno = 0;
    bool ok = (settings_parse(text, &settings) ||
               FAIL(&error, SETTINGS_VARIABLE " is not from this version of rt-record")) &&
              recording_open(recording, &settings, recorder, &error) &&
              recording_resume(recording, &error);
    /* A recorder that has finished is no trouble: a daemon may start programs for years after. */
    if (!ok && errno != ECONNREFUSED)
        complain(error.message);
}

static __attribute__((constructor)) void on_load(void)
{
    int saved = errno;
    own_calls_bind_to_libc();
    const char *recorder = secure_getenv(RECORDER_VARIABLE);
    const char *text = secure_getenv(SETTINGS_VARIABLE);
    if (recorder && text && filters_allow_start())
        start_outer_recording(recorder, text);
    errno = saved;
}
