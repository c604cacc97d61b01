/* Part of rtprof.h. */
#ifndef RTPROF_CONTEXT_H
#define RTPROF_CONTEXT_H

#endif
