#include "formats/call_records.h"

#include <stddef.h>

const struct record_schema call_records[] = {
    {RECORD_CALLS, "calls",
     "thread caller callee caller_level callee_level site is_inlined calls costs memo"},
    {RECORD_CALL_TRACE, "call_trace", "thread events"},
    {RECORD_CALL_LOSSES, "call_losses",
     "process repaired_exits missed_calls untraced_events unremembered_calls"},
    {0, NULL, NULL},
};
