/* The collector's warnings on their way from the agent to the file. */
#ifndef PROTOCOL_GC_WARNINGS_H
#define PROTOCOL_GC_WARNINGS_H

#include "protocol/messages.h"

enum {
    MESSAGE_GC_WARNING = MESSAGES_OF_COLLECTOR, /* a sample */
};

/* As the collector gives it: a printf format with at most one argument. */
struct gc_warning_payload {
    uint64_t argument;
    char format[200];
};

#endif
