#include "analysis/model/lisp_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

char *lisp_shorten(const char *name, bool keeps_packages)
{
    char *text = malloc(strlen(name) + 1), *end = text, *token = text;
    if (!text)
        return NULL;
    bool is_in_bars = false;
    for (const char *at = name; *at && (is_in_bars || !starts_with(at, " #|")); at++) {
        is_in_bars ^= *at == '|';
        *end++ = *at;
        if (*at == '\\' && at[1]) {
            *end++ = *++at;
        } else if (!is_in_bars && strchr(" ()", *at)) {
            token = end;
        } else if (!is_in_bars && !keeps_packages &&
                   (starts_with(at, "::") || starts_with(at, "#:"))) {
            end = token;
            at++;
        }
    }
    *end = '\0';
    return text;
}
