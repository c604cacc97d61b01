#include "languages/guile/handler/methods.h"

#include "languages/guile/handler/code.h"
#include "languages/guile/handler/owners.h"
#include "languages/guile/handler/registries.h"

enum {
    CLASS_SUPERCLASSES = CLASS_SUBCLASSES - 2,
    CLASS_METHODS = CLASS_SUBCLASSES + 1,
    MAX_CLASS_DEPTH = 32,
    MAX_LIST = 1 << 16,
    MAX_SPECIALIZERS = 32,
};

static struct value top_class(struct value module_tree)
{
    static scm_t_bits top;
    if (!top) {
        struct value oop = table_find(struct_field(module_tree, MODULE_SUBMODULES), "oop");
        struct value goops = table_find(struct_field(oop, MODULE_SUBMODULES), "goops");
        struct value variable = table_find(struct_field(goops, MODULE_OBARRAY), "<top>");
        top = value_is_struct(value_field(variable, 1)) ? value_word(variable, 1) : 0;
    }
    return value_at(top, module_tree.is_own_thread);
}

/* A class is reached through its first superclass only. */
static void visit_class(struct value class, size_t depth, void (*visit)(struct value method))
{
    struct value list = struct_field(class, CLASS_METHODS);
    for (size_t i = 0; i < MAX_LIST && list.words; i++, list = pair_rest(list))
        visit(pair_first(list));
    list = struct_field(class, CLASS_SUBCLASSES);
    for (size_t i = 0; i < MAX_LIST && list.words; i++, list = pair_rest(list)) {
        struct value subclass = pair_first(list);
        if (depth < MAX_CLASS_DEPTH && struct_field(subclass, CLASS_SUPERCLASSES).tag == class.bits)
            visit_class(subclass, depth + 1, visit);
    }
}

void each_method(struct value module_tree, void (*visit)(struct value method))
{
    visit_class(top_class(module_tree), 0, visit);
}

/* What does not fit is left out whole, so that no character is cut. */
static void append(char name[HOST_NAME_BYTES], const char *text)
{
    size_t used = strlen(name), length = strlen(text);
    if (used + length < HOST_NAME_BYTES)
        memcpy(name + used, text, length + 1);
}

static void append_class(char name[HOST_NAME_BYTES], const char *before, struct value class)
{
    char text[HOST_NAME_BYTES];
    append(name, before);
    append(name, value_text(struct_field(class, scm_vtable_index_name), text) ? text : "?");
}

bool method_name(struct value method, char name[HOST_NAME_BYTES])
{
    if (!value_text(procedure_name(struct_field(method, METHOD_GENERIC)), name))
        return false;
    append(name, " (");
    struct value list = struct_field(method, METHOD_SPECIALIZERS);
    for (size_t i = 0; i < MAX_SPECIALIZERS && value_is_pair(list); i++, list = pair_rest(list))
        append_class(name, i ? " " : "", pair_first(list));
    if (value_is_struct(list))
        append_class(name, " . ", list);
    append(name, ")");
    return true;
}

static void name_if_compiled(struct value method, size_t field)
{
    char name[HOST_NAME_BYTES];
    struct value procedure = struct_field(method, field);
    /* A procedure without free variables is a constant of its file. One look at it is enough. */
    uintptr_t key = procedure.words ? value_word(procedure, 1) : procedure.bits;
    if (!key || key == SCM_UNPACK(SCM_BOOL_F) || claim_find(key))
        return;
    procedure = value_anywhere(procedure.bits, 2, method.is_own_thread);
    uintptr_t code = value_is(procedure, scm_tc7_program) ? value_word(procedure, 1) : 0;
    bool is_users = guile_frame_at(code) == rtprof_frame_at(code) && !guile_is_library_code(code);
    if (is_users && !method_name(method, name))
        return;
    if (is_users)
        rtprof_code_name((const void *)code, name);
    struct claim *seen = claim_add(key), *claim = is_users ? claim_add(code) : NULL;
    if (seen)
        seen->kind = CLAIM_COMPILED;
    if (!claim)
        return;
    claim->kind = CLAIM_COMPILED;
    claim->owner = owner_named(name, "");
}

static void name_method(struct value method)
{
    name_if_compiled(method, METHOD_PROCEDURE);
    name_if_compiled(method, METHOD_MAKE_PROCEDURE);
}

void name_compiled_methods(struct value module_tree)
{
    each_method(module_tree, name_method);
}
