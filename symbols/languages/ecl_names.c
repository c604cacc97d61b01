#include "symbols/languages/ecl_names.h"

#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "base/text.h"
#include "formats/schema.h"

static bool is_libecl(const char *module_path)
{
    return starts_with(path_basename(module_path), "libecl.so");
}

static bool is_plumbing(const char *name)
{
    static const char *const beginnings[] = {
        "APPLY",           "cl_apply",         "cl_funcall",
        "ecl_interpret",   "ecl_apply_from_",  "ecl_function_dispatch",
        "_ecl_bytecodes_", "_ecl_bclosure_",   "_ecl_standard_dispatch",
        "_ecl_link_call",  "si_eval_with_env", "ecl_process_env",
        "ecl_alloc",       "ecl_cons"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (starts_with(name, beginnings[i]))
            return true;
    return false;
}

/* What follows the L or LC and the number, or NULL. */
static const char *compiled_name(const char *name)
{
    const char *number = name + (starts_with(name, "LC") ? 2 : name[0] == 'L');
    const char *rest = number + strspn(number, "0123456789");
    return number > name && rest > number && *rest ? rest : NULL;
}

size_t ecl_stem_length(const char *name)
{
    const size_t length = strcspn(name, "."), suffix = strlen("_va");
    bool is_wrapper = compiled_name(name) && strncmp(name + length - suffix, "_va", suffix) == 0;
    return is_wrapper ? length - suffix : length;
}

/* A "_" at either end stood for something other than a dash, and stays. So does a pair, which is
 * the "::" after a package. */
static const char *lisp_name(struct rule_text *room, const char *package, const char *symbol,
                             const char *mangled)
{
    static const char letters[] = "AEGLMNPX"; /* in ECL's own names, as in cl_GE */
    static const char signs[] = "&=><-/+*";
    char *name = room->text;
    int length = (int)(symbol + ecl_stem_length(symbol) - mangled);
    snprintf(name, sizeof room->text, "%s%.*s", package, length, mangled);
    for (size_t i = 0; name[i]; i++) {
        const char *letter = strchr(letters, name[i]);
        if (letter)
            name[i] = signs[letter - letters];
        else if (name[i] == '_' && i && name[i - 1] != '_' && name[i + 1] && name[i + 1] != '_')
            name[i] = '-';
    }
    return name;
}

static void rename_line(const char *module_path, struct source_line *line, struct rule_text *room)
{
    const char *name = line->function;
    const char *compiled = compiled_name(name);
    line->roles |= is_libecl(module_path) ? ROLE_LIBRARY : 0; /* wherever it is installed */
    if (compiled) {
        /* The debug information has lines of a C file that ECL has deleted. */
        *line = (struct source_line){
            .function = lisp_name(room, "", name, compiled + (starts_with(compiled, "__") ? 2 : 0)),
            .unit = starts_with(name, "LC") ? name : NULL, /* local ones may share a name */
            .function_file = module_path,
            .file = module_path,
            .function_address = line->function_address,
            .roles = line->roles | ROLE_LANGUAGE};
    } else if (is_libecl(module_path) && (is_plumbing(name) || ends_with(name, STUB_SUFFIX) ||
                                          (line->roles & ROLE_UNNAMED))) {
        line->roles |= ROLE_PLUMBING;
    } else if (is_libecl(module_path) && (starts_with(name, "cl_") || starts_with(name, "si_"))) {
        line->function = lisp_name(room, name[0] == 's' ? "si:" : "", name, name + strlen("cl_"));
        line->roles |= ROLE_LANGUAGE;
    }
}

const struct naming_rule ecl_naming = {.is_runtime = is_libecl, .rename = rename_line};
