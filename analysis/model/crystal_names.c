#include "analysis/model/crystal_names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum {
    LONGEST_TYPE = 32 /* that keeps its arguments */
};

bool looks_like_crystal(const char *symbol)
{
    return (symbol[0] == '*' && strchr(symbol, ':')) ||
           (starts_with(symbol, "~proc") && strchr(symbol, '@'));
}

/* The "#" or "::" before the method's name; NULL for a method outside any type. */
static const char *find_separator(const char *type)
{
    int depth = 0;
    for (const char *at = type; *at && (isupper((unsigned char)*type) || *type == '('); at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && (*at == '#' || (starts_with(at, "::") && !isupper((unsigned char)at[2]))))
            return at;
    }
    return NULL;
}

/* Up to the types of its arguments or of its result. It may itself be < or <<. */
static int method_length(const char *method)
{
    int length = *method != '\0';
    while (method[length] && method[length] != ':' &&
           !(method[length] == '<' && (isupper((unsigned char)method[length + 1]) ||
                                       method[length + 1] == '(' || method[length + 1] == '&')))
        length++;
    return length;
}

/* Without the type that defines the method, and the "+" that stands for subclasses. */
static int receiver_length(const char *type, const char *separator)
{
    const char *end = type + strcspn(type, "@");
    end = end < separator ? end : separator;
    if (end - type > LONGEST_TYPE && *type != '(' && type + strcspn(type, "(") < end)
        end = type + strcspn(type, "(");
    return (int)(end - type) - (end > type && end[-1] == '+');
}

char *crystal_plain(const char *symbol)
{
    const char *type = symbol + 1, *separator = find_separator(type);
    char *plain;
    int size;
    if (symbol[0] == '~') {
        size = asprintf(&plain, "proc@%s", path_basename(strchr(symbol, '@') + 1));
    } else if (separator) {
        const char *method = separator + (*separator == '#' ? 1 : 2);
        size = asprintf(&plain, "%.*s%c%.*s", receiver_length(type, separator), type,
                        *separator == '#' ? '#' : '.', method_length(method), method);
    } else {
        size = asprintf(&plain, "%.*s", method_length(type), type);
    }
    return size < 0 ? NULL : plain;
}
