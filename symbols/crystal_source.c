#include "symbols/crystal_source.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "symbols/file_access.h"

enum {
    MAX_TYPE_NESTING = 16,
    MACRO_LINES = 64, /* that are searched for a definition */
    LINE_BYTES = 512, /* of one line that are looked at */
};

struct open_type {
    size_t indent;
    bool extends_self;
    char name[sizeof((struct crystal_definition){0}).owner];
};

/* The first is the top level. */
struct nesting {
    struct open_type types[MAX_TYPE_NESTING];
    size_t depth;
};

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || (unsigned char)letter >= 0x80;
}

static bool take_word(const char **text, const char *word)
{
    if (!starts_with(*text, word) || is_word_letter((*text)[strlen(word)]))
        return false;
    *text += strlen(word);
    *text += strspn(*text, " \t");
    return true;
}

/* What follows the keyword, if the line begins a type; else NULL. */
static const char *declared_type(const char *text)
{
    static const char *const keywords[] = {"class", "struct", "module", "enum", "record"};
    take_word(&text, "private");
    take_word(&text, "abstract");
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (take_word(&text, keywords[i]))
            return isupper((unsigned char)*text) || starts_with(text, "::") ? text : NULL;
    return NULL;
}

static int name_length(const char *name)
{
    int length = 0;
    while (is_word_letter(name[length]) || starts_with(name + length, "::"))
        length += name[length] == ':' ? 2 : 1;
    return length;
}

static void open_type(struct nesting *nesting, size_t indent, const char *name)
{
    if (nesting->depth + 1 == MAX_TYPE_NESTING)
        return;
    bool is_absolute = starts_with(name, "::");
    const char *outer = is_absolute ? "" : nesting->types[nesting->depth].name;
    name += is_absolute ? 2 : 0;
    int length = name_length(name);
    struct open_type type = {.indent = indent};
    if (snprintf(type.name, sizeof type.name, "%s%s%.*s", outer, *outer ? "::" : "", length, name) <
        (int)sizeof type.name)
        nesting->types[++nesting->depth] = type;
}

/* Other lines close nothing, since a comment or a string may be indented in any way. */
static void read_line(struct nesting *nesting, const char *line, bool is_wanted)
{
    size_t indent = strspn(line, " \t");
    const char *text = line + indent, *type = declared_type(text);
    if (type || is_wanted || take_word(&text, "end"))
        while (nesting->depth && nesting->types[nesting->depth].indent >= indent)
            nesting->depth--;
    if (type)
        open_type(nesting, indent, type);
    else if (take_word(&text, "extend") && take_word(&text, "self"))
        nesting->types[nesting->depth].extends_self = true;
}

static bool next_line(FILE *source, char line[LINE_BYTES])
{
    if (!fgets(line, LINE_BYTES, source))
        return false;
    if (!strchr(line, '\n'))
        (void)!fscanf(source, "%*[^\n]"), fgetc(source);
    return true;
}

/* A getter's line has the name without its sign, and the compiler makes `new` of `initialize`. */
static bool mentions(const char *line, const char *name)
{
    size_t length = strlen(name);
    length -= length > 1 && strchr("=?!", name[length - 1]);
    return memmem(line, strlen(line), name, length) ||
           (strcmp(name, "new") == 0 && strstr(line, "initialize"));
}

/* What stands before the dot in `def self.score` or `def Object.from_json`; or NULL. */
static const char *written_receiver(const char *line)
{
    const char *keyword = strstr(line, "def "), *name = keyword ? keyword + strlen("def ") : NULL;
    return name && name[name_length(name)] == '.' ? name : NULL;
}

/* What a macro defines has the line on which the macro begins. Leaves `line` alone if it does not
 * lead to the definition. */
static void look_into_macro(FILE *source, const char *name, char line[LINE_BYTES])
{
    char inner[LINE_BYTES];
    if (!starts_with(line + strspn(line, " \t"), "{%"))
        return;
    for (int i = 0; i < MACRO_LINES && next_line(source, inner); i++) {
        if (strstr(inner, "def ") && (mentions(inner, name) || strstr(inner, "{{"))) {
            memcpy(line, inner, LINE_BYTES);
            return;
        }
    }
}

/* By class_getter and its like, by the compiler, or by JSON::Serializable. */
static bool is_generated_for_class(const char *line, const char *name)
{
    const char *text = line + strspn(line, " \t");
    take_word(&text, "private");
    take_word(&text, "protected");
    return starts_with(text, "class_") || strcmp(name, "new") == 0 ||
           (starts_with(name, "new_from_") && !mentions(line, name));
}

static bool read_definition(FILE *source, struct crystal_method method, bool is_unchanged,
                            struct crystal_definition *definition)
{
    struct nesting nesting = {0};
    char line[LINE_BYTES] = "";
    for (uint32_t number = 1; number <= method.line; number++) {
        if (!next_line(source, line))
            return false;
        read_line(&nesting, line, number == method.line);
    }
    look_into_macro(source, method.name, line);
    const char *receiver = written_receiver(line);
    if (receiver && !starts_with(receiver, "self."))
        open_type(&nesting, 0, receiver);
    const struct open_type *owner = &nesting.types[nesting.depth];
    memcpy(definition->owner, owner->name, sizeof owner->name);
    definition->is_class_method =
        owner->extends_self || receiver || is_generated_for_class(line, method.name);
    definition->is_private = strstr(line, "private def ");
    return is_unchanged || mentions(line, method.name);
}

bool crystal_source_find(struct crystal_method method, time_t built,
                         struct crystal_definition *definition)
{
    bool is_source = method.name && method.line && method.file && ends_with(method.file, ".cr");
    int fd = is_source ? open_regular_file(method.file) : -1;
    struct stat status;
    FILE *source = fd >= 0 && fstat(fd, &status) == 0 ? fdopen(fd, "r") : NULL;
    bool ok = source && read_definition(source, method, status.st_mtime <= built, definition);
    if (source)
        fclose(source);
    else if (fd >= 0)
        close(fd);
    return ok;
}
