/* The linker's stubs for calls to other modules (the PLT). They have no symbols, so each is named
 * by the slot that it jumps through. */
#ifndef SYMBOLS_STUBS_H
#define SYMBOLS_STUBS_H

#include "symbols/state.h"

/* Names the line, as in memcpy@plt. False when the address is in no stub. */
bool name_stub(struct symbols *symbols, uint64_t address, struct source_line *line);

#endif
