#include "statprof/cpu/handler/clock.h"

struct thread_slot clock_slot = {.bytes = RECORDING_SLOTS * sizeof(struct thread_clock)};
