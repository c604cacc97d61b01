/* How the native code of one language gets the names that its programmers know. */
#ifndef SYMBOLS_LANGUAGES_RULE_H
#define SYMBOLS_LANGUAGES_RULE_H

#include "symbols/symbols.h"

/* Room for a name that a rule makes. */
struct rule_text {
    char text[256];
};

struct naming_rule {
    /* A rule applies only in a process that has such a module: C has functions like L2norm too. */
    bool (*is_runtime)(const char *module_path);
    /* Afterwards the line's text may lie in `name`, or be `module_path`. */
    void (*rename)(const char *module_path, struct source_line *line, struct rule_text *name);
};

#endif
