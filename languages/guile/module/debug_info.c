#include "languages/guile/module/debug_info.h"

#include <stdatomic.h>

#include "base/array.h"
#include "base/text.h"

struct source_row {
    uintptr_t address;
    const char *file;
    int line;
};

/* Guile reads an image's whole line program for each question, so its rows are kept. */
struct image {
    struct image *next;
    uintptr_t start, end;
    SCM context;
    struct source_row *rows; /* by address */
    size_t row_count;
};

/* In the collector's memory. Two threads may both add an image, which does no harm. */
static struct image *_Atomic images;

static struct {
    SCM find_context, context_base, context_length;
    SCM find_procedure, procedure_name, procedure_address;
    SCM fold_sources, source_address, source_file, source_line;
    SCM cons, primitive_name;
} guile;

/* Evaluated, not looked up, because record accessors are macros. */
static SCM debug_procedure(const char *name)
{
    return scm_eval(scm_from_utf8_symbol(name), scm_c_resolve_module("system vm debug"));
}

void debug_info_prepare(void)
{
    static _Atomic bool is_prepared;
    if (is_prepared)
        return;
    guile.find_context = debug_procedure("find-debug-context");
    guile.context_base = debug_procedure("debug-context-base");
    guile.context_length = debug_procedure("debug-context-length");
    guile.find_procedure = debug_procedure("find-program-debug-info");
    guile.procedure_name = debug_procedure("program-debug-info-name");
    guile.procedure_address = debug_procedure("program-debug-info-addr");
    guile.fold_sources = debug_procedure("fold-source-locations");
    guile.source_address = debug_procedure("source-pre-pc");
    guile.source_file = debug_procedure("source-file");
    guile.source_line = debug_procedure("source-line-for-user");
    guile.cons = debug_procedure("cons");
    guile.primitive_name = scm_c_public_ref("system vm program", "primitive-code-name");
    is_prepared = true;
}

static void read_rows(struct image *image)
{
    SCM sources = scm_reverse(scm_call_3(guile.fold_sources, guile.cons, SCM_EOL, image->context));
    image->rows = scm_gc_malloc((size_t)scm_ilength(sources) * sizeof *image->rows, "source rows");
    SCM last_file = SCM_BOOL_F;
    const char *text = "";
    for (; scm_is_pair(sources); sources = SCM_CDR(sources)) {
        SCM source = SCM_CAR(sources);
        SCM file = scm_call_1(guile.source_file, source);
        SCM line = scm_call_1(guile.source_line, source);
        if (scm_is_false(scm_equal_p(file, last_file)))
            text = scm_is_string(file) ? to_text(file) : "";
        last_file = file;
        image->rows[image->row_count++] =
            (struct source_row){scm_to_uintptr_t(scm_call_1(guile.source_address, source)), text,
                                scm_is_true(line) ? scm_to_int(line) : 0};
    }
}

static struct image *image_at(uintptr_t address)
{
    for (struct image *image = images; image; image = image->next)
        if (address >= image->start && address < image->end)
            return image;
    SCM context = scm_call_1(guile.find_context, scm_from_uintptr_t(address));
    if (scm_is_false(context))
        return NULL;
    struct image *image = scm_gc_malloc(sizeof *image, "image");
    image->context = context;
    image->start = scm_to_uintptr_t(scm_call_1(guile.context_base, context));
    image->end = image->start + scm_to_size_t(scm_call_1(guile.context_length, context));
    read_rows(image);
    image->next = images;
    while (!atomic_compare_exchange_weak(&images, &image->next, image))
        continue;
    return image;
}

static struct source_row row_at(const struct image *image, uintptr_t address)
{
    size_t index;
    PARTITION_POINT(index, image->row_count, image->rows[index].address <= address);
    return index ? image->rows[index - 1] : (struct source_row){.file = ""};
}

static const char *symbol_text(SCM name)
{
    return scm_is_symbol(name) ? to_text(scm_symbol_to_string(name)) : NULL;
}

static const char *anonymous_name(struct source_row first)
{
    char name[sizeof ANONYMOUS_PREFIX + NAME_MAX + sizeof ":-2147483648"];
    snprintf(name, sizeof name, ANONYMOUS_PREFIX "%s:%d", path_basename(first.file), first.line);
    return scm_gc_strdup(name, "name");
}

struct code_description describe_code(uintptr_t address)
{
    SCM number = scm_from_uintptr_t(address);
    const struct image *image = image_at(address);
    SCM procedure = image ? scm_call_2(guile.find_procedure, number, image->context) : SCM_BOOL_F;
    if (scm_is_false(procedure))
        return (struct code_description){.name =
                                             symbol_text(scm_call_1(guile.primitive_name, number)),
                                         .file = "",
                                         .line_file = "",
                                         .is_primitive = true};
    struct source_row first =
        row_at(image, scm_to_uintptr_t(scm_call_1(guile.procedure_address, procedure)));
    const char *name = symbol_text(scm_call_1(guile.procedure_name, procedure));
    struct source_row here = row_at(image, address);
    return (struct code_description){.name = name ? name : anonymous_name(first),
                                     .file = first.file,
                                     .first_line = first.line,
                                     .line_file = here.file,
                                     .line = here.line};
}
