#include "languages/ecl/handler/reader.h"

/* Objects outside the heap, such as ECL's own symbols, cost a system call. */
bool may_read(struct reader *reader, const void *start, size_t size)
{
    struct rtprof_object object;
    return reader->is_trusting ||
           (rtprof_object_find(start, &object) &&
            size <= object.size - ((uintptr_t)start - (uintptr_t)object.start)) ||
           can_read(&reader->check, start, size);
}

bool has_type(struct reader *reader, cl_object object, cl_type type, size_t size)
{
    return object && !ECL_IMMEDIATE(object) && may_read(reader, object, size) &&
           (cl_type)object->d.t == type;
}

bool is_pair(struct reader *reader, cl_object object)
{
    return ECL_CONSP(object) && may_read(reader, ECL_CONS_PTR(object), sizeof(struct ecl_cons));
}

cl_object head_of(struct reader *reader, cl_object pair)
{
    return is_pair(reader, pair) ? ECL_CONS_CAR(pair) : ECL_NIL;
}

cl_object rest_of(struct reader *reader, cl_object pair)
{
    return is_pair(reader, pair) ? ECL_CONS_CDR(pair) : ECL_NIL;
}

cl_object slot_of(struct reader *reader, cl_object instance, size_t index)
{
    if (!IS(reader, instance, instance) || index >= instance->instance.length)
        return ECL_NIL;
    const cl_object *slot = instance->instance.slots + index;
    return may_read(reader, slot, sizeof(void *)) ? *slot : ECL_NIL;
}

bool read_string(struct reader *reader, cl_object string, char text[HOST_NAME_BYTES])
{
    bool is_wide = false;
#ifdef ECL_UNICODE
    is_wide = IS(reader, string, string);
#endif
    if (!is_wide && !IS(reader, string, base_string))
        return false;
    const void *characters = string->base_string.self;
    size_t length = string->base_string.fillp;
    length = length < HOST_NAME_BYTES ? length : HOST_NAME_BYTES;
    if (!length || !may_read(reader, characters, length * (is_wide ? 4 : 1)))
        return false;
    text_to_utf8(characters, length, is_wide, text);
    return true;
}

/* Scripts that have two cases fit in two bytes of UTF-8, with few exceptions. */
bool change_case(char *text, ecl_character (*change)(ecl_character))
{
    bool has_changed = false;
    for (uint8_t *at = (uint8_t *)text; *at; at++) {
        bool is_wide = (at[0] & 0xe0) == 0xc0 && at[1];
        ecl_character old = is_wide ? (at[0] & 0x1f) << 6 | (at[1] & 0x3f) : at[0];
        ecl_character new = is_wide || old < 0x80 ? change(old) : old;
        if (new == old || new >= 0x800 || (new >= 0x80) != is_wide)
            continue;
        if (is_wide)
            *at++ = (uint8_t)(0xc0 | new >> 6);
        *at = (uint8_t)(is_wide ? 0x80 | (new & 0x3f) : new);
        has_changed = true;
    }
    return has_changed;
}

bool read_symbol(struct reader *reader, cl_object symbol, char text[HOST_NAME_BYTES])
{
    if (!IS(reader, symbol, symbol) || !read_string(reader, symbol->symbol.name, text))
        return false;
    change_case(text, ecl.downcase);
    return true;
}

bool is_symbol_named(struct reader *reader, cl_object symbol, const char *name)
{
    char text[HOST_NAME_BYTES];
    return IS(reader, symbol, symbol) && read_string(reader, symbol->symbol.name, text) &&
           strcmp(text, name) == 0;
}
