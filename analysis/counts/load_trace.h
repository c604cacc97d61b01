/* Turns a thread's traced entries and exits into spans. */
#ifndef ANALYSIS_COUNTS_LOAD_TRACE_H
#define ANALYSIS_COUNTS_LOAD_TRACE_H

#include "analysis/counts/calls_part.h"

bool load_trace(struct loader *loader, struct record *record, struct calls_part *part);
/* Cuts the calls that are open at the end of a file, and puts the spans in order. */
void end_traces(struct calls_part *part);

#endif
