#include "analysis/model/cxx_names.h"

#include <ctype.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/text.h"

enum {
    MAX_NESTING = 256,
    LONGEST_WHOLE_NAME = 40,
    LONGEST_WHOLE_LIST = 32,
};

static const char openers[] = "<([{", closers[] = ">)]}", delimiters[] = "<>(),";

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

bool looks_like_cxx(const char *name)
{
    return (is_word_letter(*name) || starts_with(name, "(anonymous") ||
            starts_with(name, "{lambda") || starts_with(name, "$_")) &&
           (strstr(name, "::") || ends_with(name, ">"));
}

/* A word, an operator's name with its signs, or else one byte. */
static size_t token_length(const char *text)
{
    static const char *const signs[] = {"()", "[]", "<=>", "<<", ">>", "->", "<", ">"};
    size_t length = 0;
    while (is_word_letter(text[length]))
        length++;
    if (length == strlen("operator") && starts_with(text, "operator"))
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (starts_with(text + length, signs[i]))
                return length + strlen(signs[i]);
    /* In an expression, the demangler puts each operand in parentheses. */
    if (!length && (starts_with(text, "->") || starts_with(text, "<<(") || starts_with(text, "<=")))
        return 2;
    return length ? length : 1;
}

struct nesting {
    struct bracket {
        char closer;
        size_t start;
    } open[MAX_NESTING];
    size_t depth;
    bool follows_operand;
};

/* Takes the next token, which will lie at `start`. Returns the bracket that it closes, or NULL. */
static const struct bracket *nest(struct nesting *nesting, const char *token, size_t length,
                                  size_t start)
{
    const char *opener = length == 1 ? strchr(openers, *token) : NULL;
    bool is_less_than = *token == '<' && nesting->follows_operand;
    nesting->follows_operand = *token == ')';
    if (opener && !is_less_than && nesting->depth < MAX_NESTING)
        nesting->open[nesting->depth++] = (struct bracket){closers[opener - openers], start};
    else if (length == 1 && nesting->depth && *token == nesting->open[nesting->depth - 1].closer)
        return &nesting->open[--nesting->depth];
    return NULL;
}

/* ---- The plain form ---- */

struct rewriter {
    const char *in;
    char *out, *end;
    struct nesting nesting;
};

/* A function's own lambdas are told apart by their lines, which are more use than their numbers. */
static void put_lambda(struct rewriter *writer, const char *number)
{
    char digits[12] = "";
    if (number && writer->nesting.depth)
        snprintf(digits, sizeof digits, "#%.*s", (int)min_u64(strspn(number, "0123456789"), 9),
                 number);
    writer->end = stpcpy(stpcpy(writer->end, "lambda"), digits);
    if (starts_with(writer->in, "::operator()"))
        writer->in += strlen("::operator()");
}

/* Past the `const` and the like that may follow a list of parameters. */
static const char *after_qualifiers(const char *text)
{
    if (starts_with(text, " const"))
        text += strlen(" const");
    return text + strspn(text, " &");
}

/* Where the type begins if these are the arguments that make it std::string; else NULL. */
static char *string_type_start(const struct rewriter *writer, char *arguments)
{
    static const char name[] = "std::__cxx11::basic_string";
    if (arguments - writer->out < (ptrdiff_t)strlen(name) ||
        strcmp(arguments, "<char, std::char_traits<char>, std::allocator<char> >") != 0)
        return NULL;
    return starts_with(arguments - strlen(name), name) ? arguments - strlen(name) : NULL;
}

static void close_bracket(struct rewriter *writer, char *start)
{
    *writer->end = '\0';
    char *string_type = string_type_start(writer, start);
    if (string_type) {
        writer->end = stpcpy(string_type, "std::string");
    } else if (starts_with(start, "{lambda") || starts_with(start, "<lambda(")) {
        const char *hash = *start == '{' ? strrchr(start, '#') : NULL;
        writer->end = start;
        put_lambda(writer, hash ? hash + 1 : NULL);
    } else if (starts_with(start, "[abi:")) {
        writer->end = start;
    } else if (*start == '(' && starts_with(after_qualifiers(writer->in), "::")) {
        bool is_namespace = strcmp(start, "(anonymous namespace)") == 0;
        writer->in = after_qualifiers(writer->in) + (is_namespace ? strlen("::") : 0);
        writer->end = start;
    }
}

char *cxx_plain(const char *text)
{
    /* The most that anything grows is clang's $_0 becoming lambda#0. */
    struct rewriter writer = {.in = text, .out = malloc(3 * strlen(text) + 1)};
    if (!writer.out)
        return NULL;
    for (writer.end = writer.out; *writer.in;) {
        const char *token = writer.in;
        if (starts_with(token, "$_") && isdigit((unsigned char)token[2])) {
            writer.in += 2 + strspn(token + 2, "0123456789");
            put_lambda(&writer, token + 2);
            continue;
        }
        size_t length = token_length(token);
        const struct bracket *closed =
            nest(&writer.nesting, token, length, (size_t)(writer.end - writer.out));
        writer.end = mempcpy(writer.end, token, length);
        writer.in += length;
        if (closed)
            close_bracket(&writer, writer.out + closed->start);
    }
    *writer.end = '\0';
    return writer.out;
}

/* ---- The short form ---- */

struct span {
    size_t start, end;
};

/* The argument around a mark, without the qualifiers before it. */
static struct span argument_at(const char *plain, struct span list, size_t mark)
{
    if (mark < list.end && strchr("<(,", plain[mark]))
        mark++;
    struct span argument = {mark, mark};
    while (argument.start > list.start && !strchr("<>(),:", plain[argument.start - 1]))
        argument.start--;
    while (argument.end < list.end && !strchr(delimiters, plain[argument.end]))
        argument.end++;
    while (argument.start < argument.end && plain[argument.start] == ' ')
        argument.start++;
    while (argument.end > argument.start && plain[argument.end - 1] == ' ')
        argument.end--;
    return argument;
}

static void put_span(FILE *out, const char *plain, struct span span)
{
    fwrite(plain + span.start, 1, span.end - span.start, out);
}

/* What lies between two brackets. Marks up to `reach` count. */
static void put_list(FILE *out, const char *plain, struct span list, size_t reach,
                     const struct marks *marks)
{
    size_t done = list.start;
    bool is_marked = false;
    for (size_t i = 0; i < marks->count; i++) {
        size_t mark = marks->offsets[i];
        if (mark + 1 < list.start || mark > reach)
            continue;
        is_marked = true;
        struct span shown =
            list.end - list.start <= LONGEST_WHOLE_LIST
                ? list
                : argument_at(plain, list, max_u64(list.start, min_u64(mark, list.end)));
        if (shown.start < done || shown.start == shown.end)
            continue;
        fputs(shown.start > done ? ".." : "", out);
        put_span(out, plain, shown);
        done = shown.end;
    }
    fputs(is_marked && done < list.end ? ".." : "", out);
}

static void put_name(FILE *out, const char *plain, size_t name_length, const struct marks *marks)
{
    struct nesting nesting = {.depth = 0};
    size_t done = 0;
    for (size_t at = 0, length; name_length > LONGEST_WHOLE_NAME && at < name_length;
         at += length) {
        length = token_length(plain + at);
        const struct bracket *closed = nest(&nesting, plain + at, length, at);
        if (!closed || nesting.depth || closed->closer != '>')
            continue;
        put_span(out, plain, (struct span){done, closed->start + 1});
        put_list(out, plain, (struct span){closed->start + 1, at}, at, marks);
        done = at;
    }
    put_span(out, plain, (struct span){done, name_length});
}

char *cxx_shorten(const char *plain, size_t name_length, const struct marks *marks)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    put_name(out, plain, name_length, marks);
    const char *closer = plain[name_length] == '(' ? strrchr(plain + name_length, ')') : NULL;
    if (closer && marks->count && marks->offsets[marks->count - 1] >= name_length) {
        fputc('(', out);
        put_list(out, plain, (struct span){name_length + 1, (size_t)(closer - plain)}, SIZE_MAX,
                 marks);
        fputs(closer, out);
    }
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}
