/* Keeps a process's perf events as its mailbox asks (protocol/clock_mailbox.h). */
#ifndef RECORDER_CLOCKS_WISHES_H
#define RECORDER_CLOCKS_WISHES_H

#include "recorder/image/extension.h"

extern const struct recorder_extension clock_recorder;

/* The caller holds `rings_lock`. */
void clock_wishes_serve(struct image *image);

#endif
