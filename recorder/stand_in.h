/* A second thread for what cannot wait while the first is asleep, reads debug information or waits
 * for the disk: it moves messages from filling rings to their backlogs, and grants perf events. It
 * sleeps until a process rings its ring's doorbell. */
#ifndef RECORDER_STAND_IN_H
#define RECORDER_STAND_IN_H

#include "recorder/file/recorder.h"

/* Zeroed at first. It must not move, and it lasts as long as the process. */
struct stand_in {
    struct recorder *recorder; /* NULL until the thread runs */
    _Atomic uint32_t doorbell;
};

/* Call when there is a new ring. If no thread can be started, the rings just go without. */
void stand_in_watch_rings(struct stand_in *stand_in, struct recorder *recorder);

#endif
