/* Follows each process's registered code, and names the frames that lie in it. */
#ifndef RECORDER_CODE_REGISTERED_CODE_H
#define RECORDER_CODE_REGISTERED_CODE_H

#include "recorder/image/extension.h"

extern const struct recorder_extension plugin_recorder;

#endif
