#include "analysis/model/names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/model/counterparts.h"
#include "analysis/model/cxx_names.h"
#include "analysis/model/lisp_names.h"
#include "analysis/model/path_ends.h"
#include "base/text.h"
#include "symbols/languages/crystal_names.h"

/* What can be added to a name, in the order in which it is tried. */
enum detail {
    DETAIL_MARK = 1,
    DETAIL_PLACE = 2,
    DETAIL_LINE = 4,
    DETAIL_MODULE = 8,
};

struct entry {
    struct profile *profile;
    struct function *function;
    const char *bare;  /* the name without details, unless it is C++ */
    const char *plain; /* the name and the parameters; NULL unless it is C++ */
    size_t name_length;
    const char *module;
    struct marks marks;
    unsigned details;
    uint32_t label; /* in the namer's text */
};

typedef ARRAY(struct entry) entries;

struct namer {
    struct intern_table text;
    entries all;
    bool has_failed;
};

struct group {
    struct entry *items;
    size_t count;
};

/* Takes over text from malloc, or NULL for a failure. */
static uint32_t keep(struct namer *namer, char *text)
{
    uint32_t id = 0;
    namer->has_failed |= !text || !intern_text(&namer->text, text, &id);
    free(text);
    return id;
}

__attribute__((format(printf, 2, 3))) static uint32_t keep_format(struct namer *namer,
                                                                  const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return keep(namer, size < 0 ? NULL : text);
}

static const char *text_of(const struct namer *namer, uint32_t id)
{
    return interned_text(&namer->text, id);
}

static const char *place_of(const struct entry *entry)
{
    const struct function *function = entry->function;
    return *function->file   ? function->short_file
           : *function->unit ? function->unit
                             : entry->module;
}

static const char *shortened(struct namer *namer, const struct entry *entry)
{
    if (entry->function->roles & ROLE_LISP)
        return text_of(namer, keep(namer, lisp_shorten(entry->bare, entry->details & DETAIL_MARK)));
    if (!entry->plain)
        return entry->bare;
    return text_of(namer,
                   keep(namer, cxx_shorten(entry->plain, entry->name_length, &entry->marks)));
}

static uint32_t render(struct namer *namer, const struct entry *entry)
{
    const struct function *function = entry->function;
    const char *name = shortened(namer, entry);
    const char *place = entry->details & (DETAIL_PLACE | DETAIL_LINE) ? place_of(entry) : "";
    const char *module =
        entry->details & DETAIL_MODULE && entry->module != place ? entry->module : "";
    /* A name such as lambda@util.scm:5 has its position already, and at most lacks folders. */
    const char *sign = strchr(name, '@'), *file = path_basename(function->file);
    if (*place && *file && sign && starts_with(sign + 1, file))
        return keep_format(namer, "%.*s@%s%s", (int)(sign - name), name, place,
                           sign + 1 + strlen(file));
    char line[24] = "";
    if (entry->details & DETAIL_LINE && function->line)
        snprintf(line, sizeof line, "%s%" PRIu32, *place ? ":" : "@line-", function->line);
    return keep_format(namer, "%s%s%s%s%s%s", name, *place ? "@" : "", place, line,
                       *module ? "@" : "", module);
}

static void add_entry(struct namer *namer, struct profile *profile, struct function *function,
                      const struct path_ends *modules)
{
    const char *module = profile->modules.items[function->module].path;
    struct entry entry = {
        .profile = profile,
        .function = function,
        .bare = function->full_name,
        .module = function->roles & ROLE_LANGUAGE ? "" : shortest_own_end(modules, module)};
    bool is_symbol = !(function->roles & (ROLE_LANGUAGE | ROLE_UNNAMED));
    if (is_symbol && looks_like_crystal(function->full_name)) {
        struct rule_text room;
        entry.bare = text_of(namer, keep(namer, strdup(crystal_plain(function->full_name, &room))));
    } else if (is_symbol && !ends_with(function->file, ".cr") &&
               (*function->parameters || looks_like_cxx(function->full_name))) {
        const char *name = text_of(namer, keep(namer, cxx_plain(function->full_name)));
        const char *parameters = text_of(namer, keep(namer, cxx_plain(function->parameters)));
        entry.plain = text_of(namer, keep_format(namer, "%s%s", name, parameters));
        entry.name_length = namer->has_failed ? 0 : strlen(name);
    }
    entry.label = render(namer, &entry);
    const char *name = intern_copy(&profile->text, text_of(namer, entry.label));
    function->short_name = name ? name : function->full_name;
    namer->has_failed |= !name || !ARRAY_PUSH(&namer->all, entry);
}

static bool shorten_files(struct profile *profile)
{
    struct path_ends files = {0};
    bool ok = true;
    ARRAY_EACH(function, &profile->functions)
        ok = ok && path_ends_add(&files, function->file);
    ARRAY_EACH(line, &profile->lines)
        ok = ok && path_ends_add(&files, line->file);
    ARRAY_EACH(function, &profile->functions)
        function->short_file = shortest_own_end(&files, function->file);
    ARRAY_EACH(line, &profile->lines)
        line->short_file = shortest_own_end(&files, line->file);
    path_ends_free(&files);
    return ok;
}

/* Not a function that naming after the fact has replaced, for instance. */
static void choose_functions(struct profile *profile)
{
    struct function *all = profile->functions.items;
    for (size_t id = 1; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        for (uint32_t i = 0; i < location->line_count; i++) {
            struct function *function =
                &all[profile->lines.items[location->first_line + i].function];
            function = function->twin ? &all[function->twin] : function;
            function->needs_name = function != all && !(function->roles & ROLE_MARKER);
        }
    }
}

static void add_entries(struct namer *namer, struct profile *profile)
{
    struct path_ends modules = {0};
    choose_functions(profile);
    namer->has_failed |= !shorten_files(profile);
    ARRAY_EACH(module, &profile->modules)
        namer->has_failed |= !path_ends_add(&modules, module->path);
    for (size_t id = 1; !namer->has_failed && id < profile->functions.count; id++) {
        struct function *function = &profile->functions.items[id];
        if (function->needs_name)
            add_entry(namer, profile, function, &modules);
    }
    path_ends_free(&modules);
}

static const char *signature_of(const struct entry *entry)
{
    return entry->plain ? entry->plain : entry->function->full_name;
}

/* Namesakes come together, in an order that does not depend on which was sampled first. */
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = COMPARE(a->label, b->label);
    order = order ? order : strcmp(signature_of(a), signature_of(b));
    order = order ? order : strcmp(a->function->full_name, b->function->full_name);
    order = order ? order : COMPARE(a->function->address, b->function->address);
    return order ? order : COMPARE((uintptr_t)a->function, (uintptr_t)b->function);
}

static struct entry with_detail(struct entry entry, enum detail detail, size_t offset)
{
    entry.details |= detail;
    struct marks *marks = &entry.marks;
    if (detail == DETAIL_MARK && marks->count < MAX_MARKS)
        marks->offsets[marks->count++] = offset;
    return entry;
}

/* Adds the detail to all but `spared`, if that tells any of them apart. */
static bool try_detail(struct namer *namer, struct group group, enum detail detail,
                       const struct entry *spared)
{
    const char *first = signature_of(group.items),
               *last = signature_of(&group.items[group.count - 1]);
    size_t offset = 0;
    while (first[offset] && first[offset] == last[offset])
        offset++;
    if (detail == DETAIL_MARK && first[offset] == last[offset])
        return false;
    uint32_t previous = 0;
    bool differs = false;
    for (size_t i = 0; i < group.count && !differs; i++) {
        struct entry tried = with_detail(group.items[i], detail, offset);
        uint32_t label = &group.items[i] == spared ? spared->label : render(namer, &tried);
        differs = i && label != previous;
        previous = label;
    }
    for (struct entry *entry = group.items; differs && entry < group.items + group.count; entry++) {
        if (entry == spared)
            continue;
        *entry = with_detail(*entry, detail, offset);
        entry->label = render(namer, entry);
    }
    return differs;
}

static int ownness(const struct entry *entry)
{
    uint32_t roles = entry->function->roles;
    return roles & (ROLE_LIBRARY | ROLE_PLUMBING) ? 0 : roles & ROLE_LANGUAGE ? 2 : 1;
}

/* The user's function keeps its name, whichever of a library's namesakes happen to be sampled; and
 * a script's keeps it beside the program that embeds the language. */
static const struct entry *only_own(struct group group)
{
    const struct entry *own = NULL;
    int best = 0;
    for (const struct entry *entry = group.items; entry < group.items + group.count; entry++) {
        if (ownness(entry) < best)
            continue;
        own = ownness(entry) > best ? entry : NULL;
        best = ownness(entry);
    }
    return own;
}

static void number_them(struct namer *namer, struct group group)
{
    const char *name = text_of(namer, group.items->label);
    size_t number = 0;
    for (size_t i = 0; i < group.count; i++) {
        size_t known = namer->text.entries.count;
        do
            group.items[i].label = keep_format(namer, "%s#%zu", name, ++number);
        while (group.items[i].label <= known && !namer->has_failed);
    }
}

static bool tell_apart(struct namer *namer, struct group group)
{
    const struct entry *own = only_own(group);
    for (enum detail detail = DETAIL_MARK; detail <= DETAIL_MODULE; detail *= 2)
        if ((own && detail != DETAIL_MARK && try_detail(namer, group, detail, own)) ||
            try_detail(namer, group, detail, NULL))
            return true;
    return false;
}

/* Returns whether there were namesakes. */
static bool name_round(struct namer *namer, bool is_last)
{
    struct entry *all = namer->all.items;
    bool has_namesakes = false;
    ARRAY_SORT(&namer->all, compare_entries);
    for (size_t start = 0, end = 0; start < namer->all.count; start = end) {
        while (end < namer->all.count && all[end].label == all[start].label)
            end++;
        struct group group = {&all[start], end - start};
        has_namesakes |= group.count > 1;
        if (group.count > 1 && (is_last || !tell_apart(namer, group)))
            number_them(namer, group);
    }
    return has_namesakes;
}

static void give_names(struct namer *namer)
{
    const int last_round = MAX_MARKS + 4;
    for (int round = 0;
         round <= last_round && !namer->has_failed && name_round(namer, round == last_round);
         round++)
        continue;
    ARRAY_EACH(entry, &namer->all) {
        const char *name = intern_copy(&entry->profile->text, text_of(namer, entry->label));
        entry->function->name = name ? name : entry->function->name;
        namer->has_failed |= !name;
    }
}

static void name_twins(struct profile *profile)
{
    ARRAY_EACH(function, &profile->functions) {
        if (!function->twin)
            continue;
        function->name = profile->functions.items[function->twin].name;
        function->short_name = profile->functions.items[function->twin].short_name;
    }
}

/* A function of the base that is still there takes its counterpart's name. */
static void name_with_base(struct namer *namer, struct profile *profile, struct profile *base)
{
    add_entries(namer, base);
    uint32_t *counterparts = namer->has_failed ? NULL : find_counterparts(base, profile);
    namer->has_failed = !counterparts;
    if (!counterparts)
        return;
    size_t kept = 0;
    ARRAY_EACH(entry, &namer->all)
        if (entry->profile != base || !counterparts[entry->function - base->functions.items])
            namer->all.items[kept++] = *entry;
    namer->all.count = kept;
    give_names(namer);
    for (size_t id = 1; id < base->functions.count; id++) {
        const char *name = counterparts[id]
                               ? intern_copy(&base->text, function_name(profile, counterparts[id]))
                               : function_name(base, id);
        base->functions.items[id].name = name ? name : function_name(base, id);
        namer->has_failed |= !name;
    }
    name_twins(base);
    free(counterparts);
}

bool profile_name_functions(struct profile *profile, struct profile *base)
{
    struct namer namer = {0};
    add_entries(&namer, profile);
    if (base)
        name_with_base(&namer, profile, base);
    else
        give_names(&namer);
    name_twins(profile);
    intern_table_free(&namer.text);
    ARRAY_FREE(&namer.all);
    return !namer.has_failed;
}

/* `put(int)` means that overload even where it is the only one that ran, and so is shown as `put`.
 */
static bool has_parameters(const struct function *function, const char *text)
{
    const char *list = strrchr(text, '(');
    size_t length = list ? (size_t)(list - text) : 0, name_length = strlen(function->short_name);
    return length && length <= name_length && starts_with(function->parameters, list) &&
           strncmp(function->short_name + name_length - length, text, length) == 0;
}

/* Likewise `helper@util.c` and `helper@util.c:12`. */
static bool has_position(const struct function *function, const char *text)
{
    size_t name_length = strlen(function->short_name);
    if (strncmp(text, function->short_name, name_length) != 0 || text[name_length] != '@')
        return false;
    const char *place = text + name_length + 1, *line = strchrnul(place, ':');
    size_t length = (size_t)(line - place), file_length = strlen(function->file);
    if (!length || length > file_length || (*line && strtoul(line + 1, NULL, 10) != function->line))
        return false;
    const char *end = function->file + file_length - length;
    return strncmp(end, place, length) == 0 && (end == function->file || end[-1] == '/');
}

/* A pattern sees the details only if it has their signs: `parse` does not mean `helper@parse.c`. */
bool function_matches(const struct function *function, const struct pattern *pattern)
{
    if (!pattern->text || pattern_matches(pattern, function->full_name) ||
        (function->short_name != function->full_name &&
         pattern_matches(pattern, function->short_name)))
        return true;
    return strpbrk(pattern->text, "@(<#") &&
           (pattern_matches(pattern, function->name) || has_parameters(function, pattern->text) ||
            has_position(function, pattern->text));
}
