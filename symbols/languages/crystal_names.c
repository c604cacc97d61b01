#include "symbols/languages/crystal_names.h"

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

const char *crystal_plain(const char *symbol, struct rule_text *room)
{
    const char *type = symbol + 1, *separator = find_separator(type);
    if (symbol[0] == '~') {
        snprintf(room->text, sizeof room->text, "proc@%s", path_basename(strchr(symbol, '@') + 1));
    } else if (separator) {
        const char *method = separator + (*separator == '#' ? 1 : 2);
        snprintf(room->text, sizeof room->text, "%.*s%c%.*s", receiver_length(type, separator),
                 type, *separator == '#' ? '#' : '.', method_length(method), method);
    } else {
        snprintf(room->text, sizeof room->text, "%.*s", method_length(type), type);
    }
    return room->text;
}

size_t crystal_constructed_length(const char *name, const char *file)
{
    if (!ends_with(file, ".cr"))
        return 0;
    /* JSON::Serializable and its like write these. */
    const char *parser = strstr(name, ".new_from_");
    if (parser)
        return (size_t)(parser - name);
    if (ends_with(name, ".new"))
        return strlen(name) - strlen(".new");
    return ends_with(name, "#initialize") ? strlen(name) - strlen("#initialize") : 0;
}

bool crystal_is_scheduling(const char *name)
{
    if (ends_with(name, "sleep"))
        return false;
    return starts_with(name, "Crystal::Scheduler") || starts_with(name, "Fiber#") ||
           starts_with(name, "Fiber.") || starts_with(name, "Fiber::ExecutionContext");
}

/* The runtime is compiled into the program. */
static bool any_module(const char *module_path)
{
    (void)module_path;
    return true;
}

static void rename_line(const char *module_path, struct source_line *line, struct rule_text *room)
{
    (void)module_path;
    if (line->function_line && looks_like_crystal(line->function))
        line->function = crystal_plain(line->function, room);
}

const struct naming_rule crystal_naming = {.is_runtime = any_module, .rename = rename_line};
