#include "recorder/image/given_names.h"

#include <string.h>

#include "base/common.h"
#include "symbols/languages/ecl_names.h"

static uint64_t hash_more(uint64_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = mix_bits(hash + (unsigned char)text[i]);
    return hash;
}

/* Several files of a module may each have an L1main. */
static uint64_t key_of(const struct source_line *line)
{
    uint64_t hash = hash_more(1, line->function, ecl_stem_length(line->function));
    return hash_more(hash, line->unit, line->unit ? strlen(line->unit) : 0) | 1;
}

static bool has_symbol(const struct source_line *line)
{
    return line->function && !(line->roles & ROLE_UNNAMED);
}

bool given_names_add(struct given_names *given, struct symbols *symbols, struct given_range range)
{
    struct source_line lines[MAX_INLINE_DEPTH];
    const struct source_line *function = &lines[symbols_find_code(symbols, range.start, lines) - 1];
    return has_symbol(function) ? map_put(&given->by_symbol, key_of(function), range.place)
                                : ARRAY_PUSH(&given->unnamed, range);
}

static uint32_t place_of(const struct given_names *given, const struct source_line *line,
                         uint64_t address)
{
    if (has_symbol(line))
        return (uint32_t)map_get(&given->by_symbol, key_of(line));
    for (size_t i = given->unnamed.count; i-- > 0;)
        if (address - given->unnamed.items[i].start < given->unnamed.items[i].size)
            return given->unnamed.items[i].place;
    return 0;
}

bool given_names_apply(const struct given_names *given, const struct catalog *catalog,
                       uint64_t address, struct source_line *lines, size_t count)
{
    uint32_t place = 0;
    for (size_t i = 0; i < count && (given->by_symbol.count || given->unnamed.count); i++) {
        uint32_t inner = place;
        place = place_of(given, &lines[i], address);
        if (!place)
            continue;
        lines[i] = catalog_function_at(catalog, place);
        lines[i].roles |= place == inner ? ROLE_PLUMBING : 0; /* its wrapper, or its own part */
        lines[i].file = lines[i].function_file;
        lines[i].line = lines[i].function_line;
    }
    return place;
}

void given_names_free(struct given_names *given)
{
    map_free(&given->by_symbol);
    ARRAY_FREE(&given->unnamed);
}
