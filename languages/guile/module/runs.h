/* Starting, stopping, and running a thunk. Each primitive returns its problem as text, or #f. */
#ifndef LANGUAGES_GUILE_MODULE_RUNS_H
#define LANGUAGES_GUILE_MODULE_RUNS_H

void define_run_primitives(void);

#endif
