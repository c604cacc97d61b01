#include "statprof/calls/state.h"

_Atomic unsigned call_listeners;
_Atomic uint32_t call_code_epoch;
_Atomic uint32_t call_generation = 1;
struct call_recording call_recordings[RECORDING_SLOTS];
struct thread_slot calls_slot = {.bytes = sizeof(struct call_thread *), .survives_reuse = true};
THREAD_LOCAL struct call_thread *calls_self;
