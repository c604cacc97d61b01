/* The process that rt-record became is the one that its caller waits for. It reports its exit to
 * the recorder and waits for the answer, so that the profile is whole when the command returns. */
#ifndef AGENT_ENDING_H
#define AGENT_ENDING_H

/* Call it from that process's constructor, before the recording starts. */
void ending_watch(const char *recorder);
/* The exit will not be reported, so the recorder is to tell why, and make the file whole now. */
void ending_give_up(const char *reason);

#endif
