/* The process's own profile: its recorder, its file and the nesting of starts. */
#ifndef LIBRARY_SESSION_H
#define LIBRARY_SESSION_H

#include "library/options.h"

/* Replaces the profile with a new one for a thunk, and starts it. Options must be complete. */
int session_begin_thunk(const struct rtprof_options *options, const char *default_name);
/* Stops it however many starts are open, and closes its file. `*is_ours` is false in a child that
 * was forked inside the thunk, whose samples went to its parent's file. */
int session_end_thunk(bool *is_ours);

/* A descriptor for the latest profile, which must not be active. */
int session_open_file(int *fd);
/* The same, once the recorder has written what an active profile holds so far. */
int session_open_file_so_far(int *fd);

#endif
