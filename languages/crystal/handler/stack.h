/* Says whose a stack is: a fiber's, or the event loop's. */
#ifndef LANGUAGES_CRYSTAL_HANDLER_STACK_H
#define LANGUAGES_CRYSTAL_HANDLER_STACK_H

#include "include/rtprof/plugin.h"

void crystal_walk(struct rtprof_walk *walk);

#endif
