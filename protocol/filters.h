/* Tells the agent in a new program whether its seccomp filters let it start. It cannot try, nor ask
 * the recorder, so a variable holds how many of them were found harmless. Nothing here allocates,
 * and the only system calls are ones that the loader has just made. */
#ifndef PROTOCOL_FILTERS_H
#define PROTOCOL_FILTERS_H

#include <stdbool.h>

#define FILTERS_VARIABLE "RTPROF_FILTERS"

enum filter_state {
    FILTERS_HARMLESS,
    FILTERS_HARMFUL,
    FILTERS_UNJUDGED,
};

/* How many the process has. Before Linux 5.9, at most 1. */
int filters_count(void);
enum filter_state filters_state(void);

/* For rt-record, which has judged all so far. This one allocates. */
bool filters_declare_harmless(void);
/* These change the variable in place, which reaches more copies of the environment than setenv. */
void filters_add_harmless(void);
void filters_add_harmful(void);

/* A filter that is otherwise harmless may kill for changing code. Of an inherited one, this knows
 * once filters_state has been called. */
void filters_forbid_patching(void);
bool filters_allow_patching(void);

#endif
