/* Profiles one thunk from start to table, however the thunk is left. */
#ifndef LIBRARY_RUN_H
#define LIBRARY_RUN_H

#include "library/options.h"

struct run {
    void *(*function)(void *);
    void *argument;
    uint64_t root; /* the frame that stacks start with, when that is not `function` */
    struct rtprof_options options; /* complete */
    const char *default_name;
    enum rtprof_measure tables[2];
    size_t table_count;
};

/* For statprof and gcprof, which have no status to return: any trouble is one line on stderr. With
 * `can_start` false, api_error says why not. */
void *run_and_report(const char *caller, const struct run *run, bool can_start);

/* The ABI lets a function that takes no argument be called with one. */
#define AS_CLOSURE(thunk) ((void *(*)(void *))(void (*)(void))(thunk))

#endif
