/* The rules of naming, for the recorder and for naming after the fact alike. */
#ifndef SYMBOLS_LANGUAGES_RULES_H
#define SYMBOLS_LANGUAGES_RULES_H

#include "symbols/languages/rule.h"

/* A set of bits: the languages whose runtime this module is. */
uint32_t runtimes_of_module(const char *path);

/* Adds roles to what symbols_find_code gave, and may rename it. `runtimes` is the union over the
 * process's modules. New names live in `texts`, which has one entry for each line. */
void apply_naming_rules(const char *module_path, uint32_t runtimes, struct source_line *lines,
                        size_t count, struct rule_text *texts);

#endif
