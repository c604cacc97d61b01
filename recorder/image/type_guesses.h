/* A plugin that knows only a type's number may say which code makes its objects. */
#ifndef RECORDER_IMAGE_TYPE_GUESSES_H
#define RECORDER_IMAGE_TYPE_GUESSES_H

#include "recorder/image/mappings.h"
#include "symbols/languages/rule.h"

/* "?12@0x5600" becomes "?Receipt" if that address is in a constructor, and otherwise "?12". Any
 * other type stays as it is. */
const char *type_guess(const char *type, const struct mapping *mappings, size_t mapping_count,
                       struct rule_text *room);

#endif
