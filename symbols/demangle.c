#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "base/common.h"

static void cut_suffixes(char *name)
{
    static const char *const suffixes[] = {".cold",     ".part.", ".isra.", ".constprop.",
                                           ".lto_priv", ".llvm.", "@@",     "@GLIBC"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix != name)
            *suffix = '\0';
    }
}

/* From malloc, or NULL. */
static char *demangle(const char *name, int options)
{
    char *plain = strdup(name);
    if (!plain)
        return NULL;
    cut_suffixes(plain);
    if (plain[0] != '_')
        return plain;
    char *demangled = cplus_demangle(plain, DMGL_AUTO | DMGL_ANSI | options);
    /* With parameters, the demangler refuses a name that has anything unknown behind them. */
    if (!demangled && options)
        demangled = cplus_demangle(plain, DMGL_AUTO | DMGL_ANSI);
    if (demangled)
        free(plain);
    return demangled ? demangled : plain;
}

/* Where the parameters begin, or the length when there are none. */
static size_t name_length(const char *text)
{
    const char *close = strrchr(text, ')');
    int depth = 0;
    if (!close || (close[1] && close[1] != ' '))
        return strlen(text);
    for (const char *at = close; at > text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return (size_t)(at - text);
    }
    return strlen(text);
}

/* The ids of the name and of the parameters, as a pair; 0 when memory ran out. */
static uint64_t learn_name(struct symbols *symbols, const char *name)
{
    char *text = demangle(name, DMGL_PARAMS | DMGL_RET_DROP);
    if (!text)
        return 0;
    size_t length = name[0] == '_' ? name_length(text) : strlen(text);
    uint32_t function, parameters;
    bool ok = intern_bytes(&symbols->text, text, length, &function) &&
              intern_text(&symbols->text, text + length, &parameters) &&
              map_put(&symbols->readable_names, (uintptr_t)name, map_pair(function, parameters));
    free(text);
    return ok ? map_pair(function, parameters) : 0;
}

void name_from_symbol(struct symbols *symbols, const char *name, struct source_line *line)
{
    uint64_t ids = map_get(&symbols->readable_names, (uintptr_t)name);
    ids = ids ? ids : learn_name(symbols, name);
    line->function = ids ? interned_text(&symbols->text, (uint32_t)(ids >> 32)) : NULL;
    line->parameters = interned_text(&symbols->text, (uint32_t)ids);
}

const char *variable_name(struct symbols *symbols, const char *name)
{
    char *text = demangle(name, 0);
    const char *kept = text ? intern_copy(&symbols->text, text) : NULL;
    free(text);
    return kept;
}
