/* How the agent asks for symbols that are not loaded: only the recorder reads files. In both
 * requests, values[0] is an address in the module, which the ring has defined. */
#ifndef PROTOCOL_SYMBOL_LOOKUP_H
#define PROTOCOL_SYMBOL_LOOKUP_H

#include "protocol/channel.h"
#include "protocol/messages.h"

/* Numbered clear of enum request_type. The reply's text is an array of struct symbol_extent. */
enum {
    /* The text has values[1] names, each with its NUL. One extent for each. */
    REQUEST_SYMBOLS = MESSAGES_OF_COLLECTOR,
    /* One extent: the code of the collector that is linked into the module, around that address. */
    REQUEST_COLLECTOR_CODE,
};

/* In the process's addresses; all 0 when there is no such symbol. */
struct symbol_extent {
    uint64_t start, size;
};

enum {
    MAX_SYMBOLS_ASKED = (CHANNEL_TEXT_SIZE - 1) / sizeof(struct symbol_extent)
};

#endif
