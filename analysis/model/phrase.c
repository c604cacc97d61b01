#include "analysis/model/phrase.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    size_t length = strlen(phrase.text), end = 0;
    for (size_t step; end < length && (step = utf8_length(phrase.text + end, length - end));)
        end += step;
    phrase.text[end] = '\0';
    return phrase;
}
