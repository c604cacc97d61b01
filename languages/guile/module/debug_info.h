/* Names bytecode as the recorder does, but inside the program, through (system vm debug). Any
 * thread may call these, and they may throw. */
#ifndef LANGUAGES_GUILE_MODULE_DEBUG_INFO_H
#define LANGUAGES_GUILE_MODULE_DEBUG_INFO_H

#include "languages/guile/module/extension.h"

/* As in recorder/code/code_image.c, so that counted calls and samples meet under one name. */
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
