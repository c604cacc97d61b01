#include "languages/guile/module/debug_info.h"

#include <stdatomic.h>

#include "symbols/code_image.h"

struct image {
    struct image *next;
    uintptr_t start, size;
    struct code_image *code;
};

/* Kept for good, as Guile keeps its code. Two threads may both add an image, which does no harm. */
static struct image *_Atomic images;

static SCM find_image, primitive_name;

void debug_info_prepare(void)
{
    static _Atomic bool is_prepared;
    if (is_prepared)
        return;
    find_image = scm_c_public_ref("system vm loader", "find-mapped-elf-image");
    primitive_name = scm_c_public_ref("system vm program", "primitive-code-name");
    is_prepared = true;
}

static struct code_image *read_code(const void *bytes, size_t size)
{
    struct code_image *code = code_image_new(size);
    if (!code || !code_image_put(code, 0, bytes, size) || !code_image_finish(code, "")) {
        code_image_free(code);
        scm_report_out_of_memory();
    }
    /* The first lookup, before other threads can make theirs. */
    code_image_find(code, 0, &(struct source_line){0}, &(struct anonymous_name){0});
    return code;
}

static const struct image *image_at(uintptr_t address)
{
    for (const struct image *image = images; image; image = image->next)
        if (address - image->start < image->size)
            return image;
    SCM bytes = scm_call_1(find_image, scm_from_uintptr_t(address));
    if (scm_is_false(bytes))
        return NULL;
    struct image *image = scm_gc_malloc(sizeof *image, "image");
    image->start = (uintptr_t)SCM_BYTEVECTOR_CONTENTS(bytes);
    image->size = SCM_BYTEVECTOR_LENGTH(bytes);
    image->code = read_code(SCM_BYTEVECTOR_CONTENTS(bytes), image->size);
    image->next = images;
    while (!atomic_compare_exchange_weak(&images, &image->next, image))
        continue;
    return image;
}

static struct code_description describe_primitive(uintptr_t address)
{
    SCM name = scm_call_1(primitive_name, scm_from_uintptr_t(address));
    return (struct code_description){
        .name = scm_is_symbol(name) ? to_text(scm_symbol_to_string(name)) : NULL,
        .file = "",
        .line_file = "",
        .is_primitive = true};
}

enum guile_naming naming_of(SCM procedure, struct rtprof_procedure *name)
{
    __typeof__(&rtprof_guile_name_procedure) ask =
        rtprof_find_symbol("rtprof_guile_name_procedure");
    return ask ? ask(SCM_UNPACK(procedure), name) : NAMED_BY_CODE;
}

static const char *method_at(uintptr_t start)
{
    static __typeof__(&rtprof_guile_name_method) _Atomic ask;
    if (!ask)
        ask = rtprof_find_symbol("rtprof_guile_name_method");
    return ask ? ask(start) : NULL;
}

/* A method's calls must have the name that its samples have. One that calls the next method is
 * known by the procedure that makes it, which comes just before. */
static const char *name_of(const struct image *image, const struct source_line *line)
{
    const size_t longest_padding = 8;
    bool is_anonymous = starts_with(line->function, ANONYMOUS_PREFIX);
    const char *method = is_anonymous ? method_at(image->start + line->function_address) : NULL;
    struct source_line maker;
    if (is_anonymous && !method &&
        code_image_find(image->code, line->function_address - longest_padding, &maker,
                        &(struct anonymous_name){0}) &&
        maker.function_line == line->function_line)
        method = method_at(image->start + maker.function_address);
    return method ? method : scm_gc_strdup(line->function, "name");
}

struct code_description describe_code(uintptr_t address)
{
    const struct image *image = image_at(address);
    struct source_line line;
    struct anonymous_name anonymous;
    if (!image || !code_image_find(image->code, address - image->start, &line, &anonymous))
        return describe_primitive(address);
    return (struct code_description){.name = name_of(image, &line),
                                     .file = line.function_file ? line.function_file : "",
                                     .first_line = (int)line.function_line,
                                     .line_file = line.file ? line.file : "",
                                     .line = (int)line.line};
}
