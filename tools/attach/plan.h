/* The calls that get the agent into a process, in an area that is mapped there for the visit.
 *
 * The program's thread only starts a bare thread and waits. That one borrows its thread-local data,
 * but neither its stack nor its registers, to make a real thread: the keeper. The keeper starts the
 * visitor, which takes descriptors of its own and loads the agent. It also outlives the visitor,
 * since a process's last thread runs exit() and must have the program's descriptors. */
#ifndef TOOLS_ATTACH_PLAN_H
#define TOOLS_ATTACH_PLAN_H

#include <sched.h>

#include "tools/attach/cargo.h"
#include "tools/attach/tracee.h"

#define PLAN_CLONE_FLAGS                                                                           \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |            \
     CLONE_CHILD_CLEARTID)

size_t plan_area_bytes(const struct cargo *cargo);
/* Fills the area at `address`. `*call` is then what the tracee is to call. It returns an errno
 * value if there is no keeper; otherwise the keeper unmaps the area in the end. */
bool plan_write(const struct target *target, const struct layout *layout, const struct cargo *cargo,
                const struct tracee *tracee, uint64_t address, struct step *call);

#endif
