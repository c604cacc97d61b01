/* Writes the collector's warnings. */
#ifndef RECORDER_FEATURES_GC_WARNINGS_H
#define RECORDER_FEATURES_GC_WARNINGS_H

#include "recorder/image/extension.h"

extern const struct recorder_extension gc_warning_recorder;

#endif
