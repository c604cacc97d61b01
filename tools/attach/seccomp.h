/* Whether a thread's seccomp filters, which ours would inherit, let a visit do its work. */
#ifndef TOOLS_ATTACH_SECCOMP_H
#define TOOLS_ATTACH_SECCOMP_H

#include "tools/attach/tracee.h"

bool seccomp_allows_visit(const struct tracee *tracee, struct error *error);

#endif
