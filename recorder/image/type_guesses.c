#include "recorder/image/type_guesses.h"

#include <stdio.h>
#include <string.h>

#include "symbols/languages/crystal_names.h"

static bool guess_from_code(const struct mapping *mapping, uint64_t address, struct rule_text *room)
{
    struct source_line lines[MAX_INLINE_DEPTH];
    struct rule_text plain;
    symbols_find_code(mapping->file->symbols, address - mapping->bias, lines);
    if (!lines->function || !lines->function_file || !looks_like_crystal(lines->function))
        return false;
    const char *name = crystal_plain(lines->function, &plain);
    size_t length = crystal_constructed_length(name, lines->function_file);
    /* Every class without an `initialize` has this one's. */
    if (!length || strcmp(name, "Reference.new") == 0)
        return false;
    snprintf(room->text, sizeof room->text, "?%.*s", (int)length, name);
    return true;
}

const char *type_guess(const char *type, const struct mapping *mappings, size_t mapping_count,
                       struct rule_text *room)
{
    const char *sign = *type == '?' ? strstr(type, "@0x") : NULL;
    if (!sign)
        return type;
    uint64_t address = strtoull(sign + 1, NULL, 16);
    for (const struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++)
        if (address >= mapping->start && address < mapping->end &&
            guess_from_code(mapping, address, room))
            return room->text;
    snprintf(room->text, sizeof room->text, "%.*s", (int)(sign - type), type);
    return room->text;
}
