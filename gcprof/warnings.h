/* The collector's warnings on their way from the agent to the file. */
#ifndef GCPROF_WARNINGS_H
#define GCPROF_WARNINGS_H

#include "formats/schema.h"
#include "runtime/messages.h"

enum {
    MESSAGE_GC_WARNING = MESSAGES_OF_COLLECTOR, /* a sample */
    RECORD_GC_WARNING = RECORDS_OF_COLLECTOR,
};

/* As the collector gives it: a printf format with at most one argument. */
struct gc_warning_payload {
    uint64_t argument;
    char format[200];
};

#endif
