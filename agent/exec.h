/* Notices when this process is about to become a program that will not load the agent. */
#ifndef AGENT_EXEC_H
#define AGENT_EXEC_H

/* Call it before the recording starts. It borrows `recorder`. Children are not watched. */
void exec_watch(const char *recorder);

#endif
