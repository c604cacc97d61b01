/* Names bytecode inside the program, with the recorder's namer, so that counted calls and samples
 * meet under one name. Any thread may call these, and they may throw. */
#ifndef LANGUAGES_GUILE_MODULE_DEBUG_INFO_H
#define LANGUAGES_GUILE_MODULE_DEBUG_INFO_H

#include "languages/guile/module/extension.h"
#include "languages/guile/names.h"

/* The name is the collector's; the files last for good. */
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
/* Asks the plugin how samples name a procedure. It is loaded when the first recording starts. */
enum guile_naming naming_of(SCM procedure, struct rtprof_procedure *name);

#endif
