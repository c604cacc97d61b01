#include "symbols/code_image.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "formats/schema.h"

struct position {
    const char *file; /* NULL when unknown */
    uint32_t line, column;
};

struct image_function {
    Dwarf_Addr start, end;
    const char *name;  /* NULL for an anonymous one */
    char *given_name;  /* by its runtime, to an anonymous one */
    Dwarf_Lines *rows; /* of its unit */
    size_t row_count;
    struct position position;
    bool is_top_level; /* the image's first; it takes the position of some form */
    bool shares_line;  /* with an anonymous one that comes before it */
};

struct code_image {
    char *bytes;
    size_t size;
    char *library_files;
    Elf *elf;
    Dwarf *dwarf;
    bool was_read;
    ARRAY(struct image_function) functions;
};

struct code_image *code_image_new(size_t size)
{
    struct code_image *image = calloc(1, sizeof *image);
    char *bytes = image ? calloc(1, size) : NULL;
    if (!bytes) {
        free(image);
        return NULL;
    }
    image->bytes = bytes;
    image->size = size;
    return image;
}

void code_image_free(struct code_image *image)
{
    if (!image)
        return;
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    ARRAY_EACH(function, &image->functions)
        free(function->given_name);
    ARRAY_FREE(&image->functions);
    free(image->library_files);
    free(image->bytes);
    free(image);
}

bool code_image_put(struct code_image *image, size_t offset, const void *bytes, size_t size)
{
    if (offset > image->size || size > image->size - offset)
        return false;
    memcpy(image->bytes + offset, bytes, size);
    return true;
}

size_t code_image_finish(struct code_image *image, const char *library_files)
{
    image->library_files = strdup(library_files);
    return image->library_files ? image->size : 0;
}

static Dwarf_Addr row_address(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

/* Not dwarf_getsrc_die, which finds nothing after the last row of Guile's tables. */
static struct position position_at(const struct image_function *function, Dwarf_Addr address)
{
    size_t index;
    int line, column = 0;
    PARTITION_POINT(index, function->row_count, row_address(function->rows, index) <= address);
    Dwarf_Line *row = index ? dwarf_onesrcline(function->rows, index - 1) : NULL;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct position){0};
    dwarf_linecol(row, &column);
    const char *file = dwarf_linesrc(row, NULL, NULL);
    bool has_file = file && *path_basename(file) && strcmp(file, "???") != 0;
    return (struct position){has_file ? file : NULL, (uint32_t)line, (uint32_t)column};
}

static int add_function(Dwarf_Die *entry, void *argument)
{
    struct code_image *image = argument;
    struct image_function function = {.name = dwarf_diename(entry),
                                      .is_top_level = !image->functions.count};
    Dwarf_Die unit;
    bool has_code = dwarf_lowpc(entry, &function.start) == 0 &&
                    dwarf_highpc(entry, &function.end) == 0 &&
                    dwarf_diecu(entry, &unit, NULL, NULL);
    if (has_code && dwarf_getsrclines(&unit, &function.rows, &function.row_count) != 0)
        function.row_count = 0;
    /* In Guile 2.2 a file's top level begins before the first row. */
    Dwarf_Addr first = function.row_count ? row_address(function.rows, 0) : 0;
    function.position = position_at(
        &function, function.start < first && first < function.end ? first : function.start);
    return !has_code || ARRAY_PUSH(&image->functions, function) ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct image_function *)a)->start,
                   ((const struct image_function *)b)->start);
}

static int by_position(const void *left, const void *right)
{
    const struct image_function *first = left, *second = right;
    const struct position *a = &first->position, *b = &second->position;
    int order = COMPARE((uintptr_t)a->file, (uintptr_t)b->file);
    order = order ? order : COMPARE(a->line, b->line);
    order = order ? order : COMPARE(first->is_top_level, second->is_top_level);
    return order ? order : COMPARE(a->column, b->column);
}

static void find_shared_lines(struct code_image *image)
{
    struct position first = {0};
    ARRAY_SORT(&image->functions, by_position);
    ARRAY_EACH(function, &image->functions) {
        if (function->name)
            continue;
        if (function->position.file != first.file || function->position.line != first.line)
            first = function->position;
        function->shares_line = function->position.column != first.column;
    }
}

static void read_functions(struct code_image *image)
{
    image->was_read = true;
    elf_version(EV_CURRENT);
    image->elf = elf_memory(image->bytes, image->size);
    image->dwarf = image->elf ? dwarf_begin_elf(image->elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (image->dwarf && dwarf_get_units(image->dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
        dwarf_getfuncs(&root, add_function, image, 0);
    find_shared_lines(image);
    ARRAY_SORT(&image->functions, by_start);
}

static bool is_library_file(const char *file, const char *beginnings)
{
    for (const char *next = beginnings; file && *next;) {
        size_t length = strcspn(next, "\n");
        if (length && strncmp(file, next, length) == 0)
            return true;
        next += length + (next[length] != '\0');
    }
    return false;
}

/* The position is part of the name, since some formats show nothing else. */
static const char *name_anonymous(const struct image_function *function,
                                  struct anonymous_name *name)
{
    const struct position *at = &function->position;
    if (!at->file && !at->line)
        return "lambda";
    char column[16] = "";
    if (function->shares_line)
        snprintf(column, sizeof column, ":%u", at->column);
    snprintf(name->text, sizeof name->text, ANONYMOUS_PREFIX "%s%s%u%s",
             at->file ? path_basename(at->file) : "line", at->file ? ":" : "-", at->line, column);
    return name->text;
}

static struct image_function *function_at(struct code_image *image, uint64_t offset)
{
    if (!image->was_read)
        read_functions(image);
    size_t index;
    PARTITION_POINT(index, image->functions.count, image->functions.items[index].start <= offset);
    return index && offset < image->functions.items[index - 1].end
               ? &image->functions.items[index - 1]
               : NULL;
}

static bool shares_position(const struct image_function *function,
                            const struct image_function *other)
{
    const struct position *a = &function->position, *b = &other->position;
    return a->line && a->file == b->file && a->line == b->line && a->column == b->column &&
           !function->is_top_level && (!function->name || function->given_name);
}

/* A method that calls the next one is known by the procedure that makes it, at the same position.
 * More functions than those two at a position come from a macro that defines several. */
bool code_image_name(struct code_image *image, uint64_t offset, const char *name)
{
    enum {
        MOST_SHARERS = 2
    };
    struct image_function *named = function_at(image, offset);
    if (!named || (named->name && !named->given_name))
        return true;
    size_t sharers = 0;
    ARRAY_EACH(function, &image->functions)
        sharers += shares_position(function, named);
    ARRAY_EACH(function, &image->functions) {
        if (function != named &&
            (function->name || sharers > MOST_SHARERS || !shares_position(function, named)))
            continue;
        free(function->given_name);
        function->name = function->given_name = strdup(name);
        if (!function->name)
            return false;
    }
    return true;
}

bool code_image_find(struct code_image *image, uint64_t offset, struct source_line *line,
                     struct anonymous_name *anonymous)
{
    const struct image_function *function = function_at(image, offset);
    if (!function)
        return false;
    struct position start = function->position, here = position_at(function, offset);
    bool is_library =
        start.file ? is_library_file(start.file, image->library_files) : !function->name;
    *line = (struct source_line){.function = function->name ? function->name
                                                            : name_anonymous(function, anonymous),
                                 .function_file = start.file,
                                 .function_line = start.line,
                                 .roles = ROLE_LANGUAGE | (is_library ? ROLE_LIBRARY : 0),
                                 .function_address = function->start,
                                 .file = here.file,
                                 .line = here.line};
    return true;
}
