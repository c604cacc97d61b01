/* ECL compiles (defun collatz-steps ...) to the C function L8collatz_steps, and a local function to
 * LC9name. Its own gethash is cl_gethash. Every character but a letter or digit became "_". */
#include <stdio.h>

#include "base/common.h"
#include "base/text.h"
#include "recorder/code/hosts.h"

static bool is_libecl(const struct object_file *file)
{
    return starts_with(path_basename(file->path), "libecl.so");
}

/* C programs have functions such as L2norm too. */
static bool has_ecl(const struct image *image)
{
    ARRAY_EACH(mapping, &image->mappings)
        if (is_libecl(mapping->file))
            return true;
    return false;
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

/* A "_" at either end stood for something other than a dash, and stays. So does a pair, which is
 * the "::" after a package. GCC's suffixes, as in ".part.0", go. */
static const char *lisp_name(struct catalog *catalog, const char *package, const char *mangled)
{
    static const char letters[] = "AEGLMNPX"; /* in ECL's own names, as in cl_GE */
    static const char signs[] = "&=><-/+*";
    char name[256];
    snprintf(name, sizeof name, "%s%.*s", package, (int)strcspn(mangled, "."), mangled);
    for (size_t i = 0; name[i]; i++) {
        const char *letter = strchr(letters, name[i]);
        if (letter)
            name[i] = signs[letter - letters];
        else if (name[i] == '_' && i && name[i - 1] != '_' && name[i + 1] && name[i + 1] != '_')
            name[i] = '-';
    }
    uint32_t text = catalog_text(catalog, name);
    return text ? interned_text(&catalog->text, text) : mangled;
}

void ecl_rename(struct image *image, const struct object_file *file, struct source_line *line)
{
    struct catalog *catalog = &image->recorder->catalog;
    const char *name = line->function;
    if (!name)
        return;
    const char *compiled = compiled_name(name);
    if (compiled && has_ecl(image)) {
        /* The debug information has lines of a C file that ECL has deleted. */
        *line = (struct source_line){
            .function = lisp_name(catalog, "", compiled + (starts_with(compiled, "__") ? 2 : 0)),
            .function_file = file->path,
            .file = file->path,
            .function_address = line->function_address,
            .roles = line->roles | ROLE_LANGUAGE};
    } else if (is_libecl(file) && (is_plumbing(name) || (line->roles & ROLE_UNNAMED))) {
        line->roles |= ROLE_PLUMBING;
    } else if (is_libecl(file) && (starts_with(name, "cl_") || starts_with(name, "si_"))) {
        line->function = lisp_name(catalog, name[0] == 's' ? "si:" : "", name + strlen("cl_"));
        line->roles |= ROLE_LANGUAGE;
    }
}
