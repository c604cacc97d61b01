/* A recorder with one process, for the targets that feed it. Whatever it is fed, the reader must
 * accept the file that it writes. */
#ifndef TESTS_FUZZ_RECORDING_H
#define TESTS_FUZZ_RECORDING_H

#include "recorder/image/image.h"
#include "recorder/session.h"

struct image *fuzz_recording_start(struct recorder *recorder, const struct settings *settings);
/* Ends the file and checks it. Its descriptor can then begin another. */
void fuzz_recording_end_file(struct recorder *recorder);
/* The same after closing the process, and then frees everything. */
void fuzz_recording_finish(struct recorder *recorder);

#endif
