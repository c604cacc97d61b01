/* Crystal's symbols spell out every type. This gives the names that its programmers write. */
#ifndef SYMBOLS_LANGUAGES_CRYSTAL_NAMES_H
#define SYMBOLS_LANGUAGES_CRYSTAL_NAMES_H

#include "symbols/languages/rule.h"

/* It renames only code with a known source line, which keeps overloads apart while all instances of
 * one `def` become one function. Reports shorten the remaining symbols. */
extern const struct naming_rule crystal_naming;

bool looks_like_crystal(const char *symbol);

/* `*Socket+@IO::Buffered#write<Slice(UInt8)>:Nil` becomes `Socket#write`, and
 * `~procProc(Nil)@/src/app.cr:49` becomes `proc@app.cr:49`. */
const char *crystal_plain(const char *symbol, struct rule_text *room);

/* For a plain name, such as `Receipt.new`: the length of the class's, or 0 for no constructor. */
size_t crystal_constructed_length(const char *name, const char *file);
/* Whether the plain name is of a method by which fibers take turns. */
bool crystal_is_scheduling(const char *name);

#endif
