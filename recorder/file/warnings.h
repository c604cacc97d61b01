/* What the reader of a profile must know about how it was made. */
#ifndef RECORDER_FILE_WARNINGS_H
#define RECORDER_FILE_WARNINGS_H

#include "recorder/file/recorder.h"

/* Writes a sentence for the report, once a file. */
void recorder_warn(struct recorder *recorder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
