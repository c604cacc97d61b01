#include "languages/ecl/handler/printer.h"

enum {
    MAX_OBJECTS = 2000,
    MAX_NESTING = 24,
    LAMBDA_BYTES = 44,
    FIRST_TO_DECODE_PATHS = 230000,
};

struct printing {
    struct printed *out;
    struct reader *reader;
    bool with_packages;
    int objects_left;
};

void print_text(struct printed *out, const char *text)
{
    for (; *text; text++) {
        out->digest = scramble(out->digest + (unsigned char)*text);
        if (out->length + 1 < sizeof out->text)
            out->text[out->length++] = *text;
    }
    out->text[out->length] = '\0';
}

static void print_number(struct printed *out, uint64_t number)
{
    char digits[24] = "", *at = digits + sizeof digits - 1;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    print_text(out, at);
}

void print_identity(struct printed *out, uint64_t identity)
{
    print_text(out, " #|");
    print_number(out, (uint32_t)identity);
    print_text(out, "|#");
}

static bool needs_bars(const char *token)
{
    char copy[HOST_NAME_BYTES];
    for (const char *at = token; *at; at++)
        if (strchr(" ():|\\", *at))
            return true;
    return !*token || change_case(memcpy(copy, token, strlen(token) + 1), ecl.upcase);
}

static void print_token(struct printed *out, char token[HOST_NAME_BYTES])
{
    if (!needs_bars(token)) {
        change_case(token, ecl.downcase);
        print_text(out, token);
        return;
    }
    print_text(out, "|");
    for (const char *at = token; *at; at++) {
        print_text(out, strchr("|\\", *at) ? "\\" : "");
        print_text(out, (char[]){*at, '\0'});
    }
    print_text(out, "|");
}

/* By the shortest of its names. */
static void print_package(struct printing *printing, cl_object package)
{
    char name[HOST_NAME_BYTES], nickname[HOST_NAME_BYTES];
    if (!read_string(printing->reader, package->pack.name, name))
        return;
    EACH_PAIR(pair, printing->reader, package->pack.nicknames)
    if (read_string(printing->reader, ECL_CONS_CAR(pair), nickname) &&
        strlen(nickname) < strlen(name))
        memcpy(name, nickname, sizeof name);
    print_token(printing->out, name);
    print_text(printing->out, "::");
}

static void print_symbol(struct printing *printing, cl_object symbol)
{
    char name[HOST_NAME_BYTES] = "";
    cl_object package = symbol->symbol.hpack;
    read_string(printing->reader, symbol->symbol.name, name);
    if (package == ecl.core->keyword_package) {
        print_text(printing->out, ":");
    } else if (!has_type(printing->reader, package, t_package, sizeof package->pack)) {
        /* A gensym's number differs from run to run. */
        for (size_t end = strlen(name); end > 1 && name[end - 1] >= '0' && name[end - 1] <= '9';)
            name[--end] = '\0';
        print_text(printing->out, "#:");
    } else if (printing->with_packages && package != ecl.core->lisp_package) {
        print_package(printing, package);
    }
    print_token(printing->out, name);
}

static void print_character(struct printed *out, uint32_t code)
{
    static const char *const names[] = {
        ['\t'] = "Tab", ['\n'] = "Newline", ['\r'] = "Return", [' '] = "Space"};
    char text[HOST_NAME_BYTES];
    text_to_utf8(&code, 1, true, text);
    print_text(out, "#\\");
    print_text(out, code > ' ' ? text : names[code] ? names[code] : "?");
    out->is_vague |= code <= ' ' && !names[code];
}

static void print_atom(struct printing *printing, cl_object atom)
{
    char text[HOST_NAME_BYTES];
    if (Null(atom)) {
        print_text(printing->out, "nil");
    } else if (ECL_FIXNUMP(atom)) {
        cl_fixnum number = ecl_fixnum(atom);
        print_text(printing->out, number < 0 ? "-" : "");
        print_number(printing->out, (uint64_t)(number < 0 ? -number : number));
    } else if (ECL_CHARACTERP(atom)) {
        print_character(printing->out, (uint32_t)ECL_CHAR_CODE(atom));
    } else if (IS(printing->reader, atom, symbol)) {
        print_symbol(printing, atom);
    } else {
        print_text(printing->out, read_string(printing->reader, atom, text) ? "\"...\"" : "#");
        printing->out->is_vague = true;
    }
}

/* Without recursion, since an allocation is sampled on the program's own stack. */
static void print_form(struct printing *printing, cl_object form)
{
    cl_object rests[MAX_NESTING];
    size_t depth = 0;
    while (printing->objects_left-- > 0) {
        if (depth < MAX_NESTING && is_pair(printing->reader, form)) {
            print_text(printing->out, "(");
            rests[depth++] = ECL_CONS_CDR(form);
            form = ECL_CONS_CAR(form);
            continue;
        }
        print_atom(printing, form);
        for (; depth && !is_pair(printing->reader, rests[depth - 1]); depth--)
            print_text(printing->out, ")");
        if (!depth)
            return;
        print_text(printing->out, " ");
        form = ECL_CONS_CAR(rests[depth - 1]);
        rests[depth - 1] = ECL_CONS_CDR(rests[depth - 1]);
    }
}

void print_name(struct printed *out, struct reader *reader, cl_object name)
{
    print_form(&(struct printing){out, reader, true, MAX_OBJECTS}, name);
}

void print_lambda(struct printed *out, struct reader *reader, cl_object form)
{
    struct printing printing = {out, reader, false, MAX_OBJECTS};
    print_text(out, "(lambda");
    EACH_PAIR(pair, reader, form)
    {
        print_text(out, " ");
        if (pair == form && Null(ECL_CONS_CAR(pair)))
            print_text(out, "()");
        else
            print_form(&printing, ECL_CONS_CAR(pair));
    }
    print_text(out, ")");
    uint64_t whole = out->digest;
    if (out->length <= LAMBDA_BYTES)
        return;
    for (out->length = LAMBDA_BYTES - strlen(" ...)"); out->text[out->length] != ' ';)
        out->length--;
    size_t open = 0;
    for (size_t i = 0; i < out->length; i++)
        open += (out->text[i] == '(') - (out->text[i] == ')' && open);
    print_text(out, " ...");
    while (open--)
        print_text(out, ")");
    print_identity(out, whole);
}

/* Early releases keep a path's bytes as they are, one in each character. */
static void print_path_part(struct printed *out, struct reader *reader, const char *before,
                            cl_object string)
{
    char text[HOST_NAME_BYTES], *to = text;
    if (!read_string(reader, string, text))
        return;
    for (const char *at = text; ECL_VERSION_NUMBER < FIRST_TO_DECODE_PATHS; at++) {
        bool is_byte = (*at & 0xfe) == 0xc2;
        *to = (char)(is_byte ? (at[0] & 3) << 6 | (at[1] & 0x3f) : *at);
        at += is_byte;
        if (!*to++)
            break;
    }
    print_text(out, before);
    print_text(out, text);
}

void print_file(struct printed *out, struct reader *reader, cl_object file)
{
    if (!IS(reader, file, pathname)) {
        print_path_part(out, reader, "", file);
        return;
    }
    cl_object folders = file->pathname.directory;
    bool is_absolute =
        !file->pathname.logical && is_symbol_named(reader, head_of(reader, folders), "ABSOLUTE");
    EACH_PAIR(pair, reader, is_absolute ? folders : ECL_NIL)
    print_path_part(out, reader, "/", ECL_CONS_CAR(pair));
    print_path_part(out, reader, is_absolute ? "/" : "", file->pathname.name);
    print_path_part(out, reader, ".", file->pathname.type);
}
