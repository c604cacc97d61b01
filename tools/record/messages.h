/* The recorder's use of the caller's stderr, the one descriptor that it shares with the program. */
#ifndef TOOLS_RECORD_MESSAGES_H
#define TOOLS_RECORD_MESSAGES_H

#include "tools/record/program.h"
#include "tools/record/rotation.h"

struct messages {
    bool is_pipe;             /* or a socket: someone may be waiting for its end */
    int number;               /* at which the program was last seen to have it */
    uint64_t missed_since_ns; /* 0 while it has */
    uint64_t next_look_ns;
};

void messages_open(struct messages *messages);
/* Call often. Lets go of a pipe when the program has, so that its reader sees the end. */
void messages_follow(struct messages *messages, const struct program *program);
void messages_close(struct messages *messages);

void messages_tell(const char *text);
/* What was lost or not seen. `saw_end` is whether the agent was in the program to the last. */
void messages_tell_gaps(const struct rotation *rotation, bool saw_end);
void messages_tell_result(const struct rotation *rotation);

#endif
