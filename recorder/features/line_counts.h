/* Reads each process's table of counts per line, and writes how far they have risen. */
#ifndef RECORDER_FEATURES_LINE_COUNTS_H
#define RECORDER_FEATURES_LINE_COUNTS_H

#include "recorder/image/extension.h"

extern const struct recorder_extension lines_recorder;

#endif
