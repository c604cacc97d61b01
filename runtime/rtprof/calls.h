/* Part of rtprof.h. */
#ifndef RTPROF_CALLS_H
#define RTPROF_CALLS_H

#endif
