/* Finds out before an exec that the new program will not load the agent. Afterwards is too late,
 * since such a program ends without waiting for the recorder. Nothing here allocates. */
#ifndef PROTOCOL_OBSTACLE_H
#define PROTOCOL_OBSTACLE_H

#include "protocol/channel.h"

/* Writes why the program that execve or, with `searches_path`, execvp would run cannot be profiled.
 * `known` is a reason that the caller has, or NULL. False if there is none, or no such program. */
bool obstacle_describe(const char *name, bool searches_path, const char *known,
                       char text[CHANNEL_TEXT_SIZE]);

/* Has `recorder` put the text in the profile. For the first process it also tells the user, and
 * makes the file whole in case nothing more is recorded. */
void obstacle_report(const char *recorder, const char *text, bool is_first);

#endif
