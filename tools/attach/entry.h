/* Waits for a safe moment in one of the target's threads, and has it start the visit. */
#ifndef TOOLS_ATTACH_ENTRY_H
#define TOOLS_ATTACH_ENTRY_H

#include "tools/attach/cargo.h"
#include "tools/attach/layout.h"

/* Opens the target and reads its layout, or refuses it. Nothing is changed. */
bool entry_survey(struct target *target, struct layout *layout, struct error *error);
/* It surveys again whenever the process has loaded other code. */
bool entry_make(struct target *target, struct layout *layout, const struct cargo *cargo,
                struct error *error);

#endif
