/* A thread's first sample would land on its own stack, which may have no room for a signal. Only a
 * thread itself can set another, so each is made to, before its clock starts. */
#ifndef TOOLS_ATTACH_SIGNAL_STACKS_H
#define TOOLS_ATTACH_SIGNAL_STACKS_H

#include "tools/attach/visit.h"

/* Gives out the stacks that the agent has offered, and then has it start the clocks. */
bool signal_stacks_install(struct visit *visit, struct error *error);

#endif
