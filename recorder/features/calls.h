/* The recorder's part in counting calls: it takes each process's arena, decides when to read it,
 * and tells the agent the names of native functions. */
#ifndef RECORDER_FEATURES_CALLS_H
#define RECORDER_FEATURES_CALLS_H

#include "recorder/image/extension.h"

extern const struct recorder_extension calls_recorder;

#endif
