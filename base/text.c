#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_QUALIFIER = 4
};

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t utf8_length(const char *text, size_t available)
{
    static const unsigned long smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char first = (unsigned char)text[0];
    if (first < 0x80)
        return 1;
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first > 0xf4 || length > available)
        return 0;
    unsigned long code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text[i]))
            return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

static bool is_control(const char *text, size_t length)
{
    unsigned char first = (unsigned char)text[0];
    bool is_c1_control = length == 2 && first == 0xc2 && (unsigned char)text[1] < 0xa0;
    return first < ' ' || first == 0x7f || is_c1_control;
}

char *text_clean(const char *bytes, size_t size)
{
    char *clean = malloc(size * 4 + 1);
    if (!clean)
        return NULL;
    char *end = clean;
    for (size_t at = 0; at < size;) {
        size_t length = utf8_length(bytes + at, size - at);
        if (length == 0 || is_control(bytes + at, length)) {
            end += snprintf(end, 5, "\\x%02x", (unsigned char)bytes[at++]);
            continue;
        }
        end = mempcpy(end, bytes + at, length);
        at += length;
    }
    *end = '\0';
    return clean;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += !is_continuation(*text);
    return width;
}

/* The last "::" of the first name in the text, or NULL. */
static const char *method_of(const char *text)
{
    const char *method = NULL;
    for (int depth = 0; *text && (depth || *text != ' '); text++) {
        depth += (*text == '<' || *text == '(') - (depth && (*text == '>' || *text == ')'));
        if (!depth && starts_with(text, "::"))
            method = text;
    }
    return method;
}

static void print_cut(FILE *out, const char *text, size_t width)
{
    for (size_t printed = 1; printed < width; printed++) {
        do
            fputc(*text++, out);
        while (is_continuation(*text));
    }
    if (width)
        fputc('~', out);
}

void text_print_fitted(FILE *out, const char *text, size_t width)
{
    size_t natural = text_width(text);
    if (natural <= width) {
        fprintf(out, "%s%*s", text, (int)(width - natural), "");
        return;
    }
    const char *method = method_of(text);
    size_t rest = method ? text_width(method) : 0, qualifiers = natural - rest;
    if (!method || qualifiers <= SHORTEST_QUALIFIER || width <= 2 * (size_t)SHORTEST_QUALIFIER) {
        print_cut(out, text, width);
    } else if (rest + SHORTEST_QUALIFIER <= width) {
        print_cut(out, text, width - rest);
        fputs(method, out);
    } else {
        print_cut(out, text, SHORTEST_QUALIFIER);
        print_cut(out, method, width - SHORTEST_QUALIFIER);
    }
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}
