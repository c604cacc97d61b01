/* Part of rtprof.h. */
#ifndef RTPROF_HEAP_H
#define RTPROF_HEAP_H

#endif
