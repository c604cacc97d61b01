/* Part of rtprof.h. */
#ifndef RTPROF_LINES_H
#define RTPROF_LINES_H

#endif
