/* Finds out whether the seccomp filters that rt-record inherits would kill for a call of ours. */
#ifndef TOOLS_RECORD_FILTER_TRIAL_H
#define TOOLS_RECORD_FILTER_TRIAL_H

#include "base/error.h"
#include "formats/settings.h"

bool filters_allow_recording(const struct settings *settings, struct error *error);

#endif
