/* Starts rt-record's recording when the agent is loaded into a process under it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/ending.h"
#include "agent/recordings.h"
#include "runtime/handler/state.h"
#include "runtime/hooks/own_calls.h"

static __attribute__((constructor)) void start_outer_recording(void)
{
    own_calls_bind_to_libc();
    const char *recorder = secure_getenv(RECORDER_VARIABLE);
    const char *text = secure_getenv(SETTINGS_VARIABLE);
    if (!recorder || !text)
        return;
    int saved = errno;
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
        fprintf(stderr, "rtprof: not profiling %s: %s\n", program_invocation_short_name,
                error.message);
    errno = saved;
}
