/* Follows each heap snapshot from its announcement to the file.
 * Those that growth causes are kept back, so that only each process's last takes up disk. */
#ifndef RECORDER_FEATURES_SNAPSHOTS_H
#define RECORDER_FEATURES_SNAPSHOTS_H

#include "recorder/image/extension.h"

extern const struct recorder_extension heap_recorder;

#endif
