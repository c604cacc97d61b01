/* Answers the agent's questions about symbols. */
#ifndef RECORDER_FEATURES_SYMBOL_LOOKUP_H
#define RECORDER_FEATURES_SYMBOL_LOOKUP_H

#include "recorder/image/extension.h"

extern const struct recorder_extension symbol_recorder;

#endif
