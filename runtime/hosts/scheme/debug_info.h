/* Names bytecode as the recorder does, but inside the program, through (system vm debug). Any
 * thread may call these, and they may throw. */
#ifndef RUNTIME_HOSTS_SCHEME_DEBUG_INFO_H
#define RUNTIME_HOSTS_SCHEME_DEBUG_INFO_H

#include "runtime/hosts/scheme/extension.h"

/* As in analysis/hosts/code_image.c, so that counted calls and samples meet under one name. */
#define ANONYMOUS_PREFIX "lambda@"

/* The text is the collector's. */
struct code_description {
    const char *name; /* NULL for the VM's trampolines */
    const char *file; /* "" when unknown */
    int first_line;
    const char *line_file; /* these two are the instruction's; a macro may come from elsewhere */
    int line;
    bool is_primitive;
};

void debug_info_prepare(void);
struct code_description describe_code(uintptr_t address);

#endif
