/* The program that rt-record runs. */
#ifndef TOOLS_RECORD_PROGRAM_H
#define TOOLS_RECORD_PROGRAM_H

#include <limits.h>
#include <signal.h>

#include "recorder/session.h"
#include "tools/record/options.h"

enum {
    EXIT_RECORDER_FAILED = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

struct program {
    pid_t pid;
    int signals; /* a descriptor that is ready when program_has_ended has work */
    sigset_t original_mask;
};

/* environment.c: what makes the program and its descendants load the agent and connect. */
bool environment_prepare(const struct record_options *options, const char *recorder,
                         struct error *error);
bool find_in_libdir(const char *name, char path[PATH_MAX], struct error *error);

/* Returns 0, or the exit status for the error. */
int program_start(struct program *program, char **arguments, struct error *error);
/* Passes on the signals that were meant for the program, and reaps it if it has ended. */
bool program_has_ended(struct program *program, struct outcome *outcome);
/* Whether a descendant may yet connect to `recorder`, such as a daemon that is just starting. */
bool program_left_descendants(const struct program *program, const char *recorder);

/* diagnosis.c: why a program never connected, and what to do. */
void explain_unprofiled(const char *name, struct error *explanation);

#endif
