/* What the agent does for the Guile extension of its own release. Not a public interface. */
#ifndef AGENT_GUILE_CALLS_H
#define AGENT_GUILE_CALLS_H

#include <stdbool.h>

#include "base/common.h"

extern const struct probe scheme_probe;

/* Cuts the calling module's frames from stacks. From then on `run_hook` gets each of Guile's VM
 * hooks first, where libguile allows that, and returns whether it has dealt with it. */
EXPORTED void rtprof_scheme_attach(bool (*run_hook)(void *hook, void *frame));

struct before_mute {
    unsigned muted_slots;
    bool has_bytes;
    uint64_t allocated_bytes;
};

/* Between these two the calling thread gives no samples, calls or counted bytes. They nest. */
EXPORTED struct before_mute rtprof_scheme_mute(void);
EXPORTED void rtprof_scheme_unmute(struct before_mute before);

/* The frame of an annotation, or 0 when the name is refused. */
EXPORTED uint64_t rtprof_scheme_annotation(const char *name);

/* The extension's, for the agent to call under `rt-record --calls`. */
EXPORTED void rtprof_scheme_count_script(void);

#endif
