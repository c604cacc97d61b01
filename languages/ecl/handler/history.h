/* Each running bytecode function has a record on ECL's invocation history, which lies in the
 * interpreter's C frame, so its address tells where it belongs. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_HISTORY_H
#define LANGUAGES_ECL_HANDLER_HISTORY_H

#include "include/rtprof/plugin.h"

void history_walk(struct rtprof_walk *walk);
void history_walk_root_end(struct rtprof_walk *walk);

#endif
