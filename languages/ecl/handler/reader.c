#include "languages/ecl/handler/reader.h"

bool read_string(struct reader *reader, cl_object string, char text[HOST_NAME_BYTES])
{
    bool is_wide = false;
#ifdef ECL_UNICODE
    is_wide = is_object(reader, string, t_string, sizeof string->string);
#endif
    if (!is_wide && !is_object(reader, string, t_base_string, sizeof string->base_string))
        return false;
    size_t length = string->base_string.fillp;
    length = length < HOST_NAME_BYTES ? length : HOST_NAME_BYTES;
    if (!length || !may_read(reader, string->base_string.self, length * (is_wide ? 4 : 1)))
        return false;
    text_to_utf8(string->base_string.self, length, is_wide, text);
    return true;
}

bool read_symbol(struct reader *reader, cl_object symbol, char text[HOST_NAME_BYTES])
{
    if (!is_object(reader, symbol, t_symbol, sizeof symbol->symbol) ||
        !read_string(reader, symbol->symbol.name, text))
        return false;
    for (char *letter = text; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter += 'a' - 'A';
    return true;
}
