#include "languages/nix/handler/names.h"

#include "base/common.h"

static void append(char name[HOST_NAME_BYTES], const char *text)
{
    size_t used = strlen(name), size = strnlen(text, HOST_NAME_BYTES - 1 - used);
    memcpy(name + used, text, size);
    name[used + size] = '\0';
}

/* Thousands of a package set's files have these two names, so they keep their folder's. */
static const char *file_label(const char *path)
{
    const char *last = path, *before = path;
    for (const char *slash = *path == '/' ? path : NULL; slash; slash = strchr(slash + 1, '/')) {
        before = last;
        last = slash + 1;
    }
    return strcmp(last, "default.nix") == 0 || strcmp(last, "package.nix") == 0 ? before : last;
}

static const struct scope *outer_of(const struct scope *scope)
{
    return scope_at(scope->outer);
}

/* The symbol that a function or a binding has of its own. */
static bool own_name(struct tables *tables, const struct scope *scope, char name[HOST_NAME_BYTES])
{
    size_t offset = scope->kind == SCOPE_BODY ? nix.layout.lambda_name : BINDING_NAME;
    if (scope->kind == SCOPE_FILE || !scope->source ||
        !source_symbol(tables, scope->source + offset, name))
        return false;
    append(name, *name ? "" : "\"\"");
    return true;
}

/* `function` is a body or a file. A file that is one function, as a package's is, names it. */
static void append_function(struct tables *tables, const struct scope *function, const char *file,
                            char name[HOST_NAME_BYTES])
{
    char symbol[HOST_NAME_BYTES];
    const struct scope *named = function;
    while (named && !own_name(tables, named, symbol))
        named = outer_of(named);
    const struct scope *outer = outer_of(function);
    bool is_whole_file = !outer || (outer->kind == SCOPE_FILE &&
                                    class_at(&tables->reader, outer->node) == CLASS_LAMBDA);
    if (named != function && !is_whole_file)
        append(name, "lambda@");
    append(name, named ? symbol : file_label(file));
}

/* Leaves `place` alone when there is none at `field`. */
static void move_to(struct tables *tables, uintptr_t field, struct place *place)
{
    struct place found;
    if (source_place(tables, field, &found))
        *place = found;
}

static struct tables tables_of(const struct reader *reader, const struct scope *scope)
{
    while (scope->outer)
        scope = outer_of(scope);
    return (struct tables){*reader, scope->source};
}

bool names_describe(const struct reader *reader, scope_id id, struct description *description)
{
    const struct scope *scope = scope_at(id), *function = scope, *binding = NULL;
    struct tables tables = tables_of(reader, scope);
    for (; function->kind == SCOPE_THUNK; function = outer_of(function))
        if (!binding && function->source)
            binding = function;
    struct place *place = &description->place;
    *place = (struct place){0};
    if (binding)
        move_to(&tables, binding->source + BINDING_POSITION, place);
    if (!*place->file && function->kind == SCOPE_BODY)
        move_to(&tables, function->source + FIRST_FIELD, place);
    bool has_start = *place->file;
    description->start = place->at;
    struct place own;
    if (source_place_of_node(&tables, scope->node, &own))
        *place = own;
    if (!has_start)
        description->start = !place->file_bytes && place->at;

    char symbol[HOST_NAME_BYTES];
    *description->name = '\0';
    append_function(&tables, function, place->file, description->name);
    if (scope->kind == SCOPE_THUNK) {
        append(description->name, "{");
        append(description->name, binding && own_name(&tables, binding, symbol) ? symbol : "");
        append(description->name, "}");
    }
    return *place->file;
}

bool names_describe_thunk(uintptr_t node, struct description *description)
{
    struct tables tables = {.state = nix.state};
    scope_id id = scope_of(node);
    if (id)
        return names_describe(&tables.reader, id, description);
    enum class_id type = class_at(&tables.reader, node);
    size_t position_bytes = nix.layout.lambda_name - FIRST_FIELD;
    *description->name = '\0';
    /* The name of a function and that of a variable both follow the position. */
    if (type == CLASS_LAMBDA || type == CLASS_VAR)
        source_symbol(&tables, node + FIRST_FIELD + position_bytes, description->name);
    return source_place_of_node(&tables, node, &description->place);
}

void names_add_position(struct description *description, uint32_t line)
{
    char number[16] = "", *start = number + sizeof number - 1;
    for (; line; line /= 10)
        *--start = (char)('0' + line % 10);
    append(description->name, *description->name ? " " : "");
    append(description->name, file_label(description->place.file));
    append(description->name, *start ? ":" : "");
    append(description->name, start);
}

static rtprof_frame frame_for(const struct description *description)
{
    const struct place *place = &description->place;
    struct rtprof_procedure procedure = {description->name, place->file, description->start,
                                         place->is_builtin ? RTPROF_ROLE_LIBRARY : 0};
    struct rtprof_offsets offsets = {description->start, place->at, place->file_bytes};
    return place->file_bytes ? rtprof_frame_at_offset(&procedure, &offsets)
                             : rtprof_frame_on_line(&procedure, place->at);
}

static __attribute__((noinline)) rtprof_frame name_scope(const struct reader *reader, scope_id id)
{
    struct description description;
    return names_describe(reader, id, &description) ? frame_for(&description) : 0;
}

rtprof_frame names_frame_of_node(const struct reader *reader, uintptr_t node)
{
    scope_id id = scope_of(node);
    if (!id)
        return 0;
    _Atomic rtprof_frame *frame = scope_frame(id);
    if (!*frame)
        *frame = name_scope(reader, id);
    return *frame;
}

rtprof_frame names_frame_of_parser(const struct reader *reader, struct range parser_frame)
{
    struct tables tables = {*reader, nix.state};
    struct description description = {.name = "parse "};
    if (!source_being_parsed(&tables, parser_frame, &description.place))
        return 0;
    description.start = description.place.at;
    append(description.name, file_label(description.place.file));
    return frame_for(&description);
}

rtprof_frame names_frame_of_builtin(unsigned trampoline)
{
    static _Atomic rtprof_frame frames[TRAMPOLINE_COUNT];
    if (!frames[trampoline]) {
        char name[HOST_NAME_BYTES] = "builtins.";
        append(name, nix.builtin_names[trampoline]);
        frames[trampoline] = rtprof_frame_named(
            &(struct rtprof_procedure){.name = name, .roles = RTPROF_ROLE_LIBRARY});
    }
    return frames[trampoline];
}
