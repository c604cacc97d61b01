#include "symbols/code_image.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "formats/schema.h"

struct image_function {
    Dwarf_Addr start, end;
    const char *name;  /* NULL for an anonymous one */
    Dwarf_Lines *rows; /* of its unit */
    size_t row_count;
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

static int add_function(Dwarf_Die *entry, void *argument)
{
    struct code_image *image = argument;
    struct image_function function = {.name = dwarf_diename(entry)};
    Dwarf_Die unit;
    bool has_code = dwarf_lowpc(entry, &function.start) == 0 &&
                    dwarf_highpc(entry, &function.end) == 0 &&
                    dwarf_diecu(entry, &unit, NULL, NULL);
    if (has_code && dwarf_getsrclines(&unit, &function.rows, &function.row_count) != 0)
        function.row_count = 0;
    return !has_code || ARRAY_PUSH(&image->functions, function) ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct image_function *)a)->start,
                   ((const struct image_function *)b)->start);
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
    ARRAY_SORT(&image->functions, by_start);
}

static Dwarf_Addr row_address(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

/* Not dwarf_getsrc_die, which finds nothing after the last row of Guile's tables. */
static const char *find_line(const struct image_function *function, Dwarf_Addr address,
                             uint32_t *line)
{
    Dwarf_Lines *rows = function->rows;
    size_t index;
    int number;
    PARTITION_POINT(index, function->row_count, row_address(rows, index) <= address);
    Dwarf_Line *row = index ? dwarf_onesrcline(rows, index - 1) : NULL;
    if (!row || dwarf_lineno(row, &number) != 0)
        return NULL;
    *line = (uint32_t)number;
    const char *file = dwarf_linesrc(row, NULL, NULL);
    return file && *path_basename(file) && strcmp(file, "???") != 0 ? file : NULL;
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
static void name_anonymous(struct source_line *line, struct anonymous_name *name)
{
    if (line->function_file) {
        snprintf(name->text, sizeof name->text, ANONYMOUS_PREFIX "%s:%u",
                 path_basename(line->function_file), line->function_line);
        line->function = name->text;
        return;
    }
    snprintf(name->text, sizeof name->text, ANONYMOUS_PREFIX "line-%u", line->function_line);
    line->function = line->function_line ? name->text : "lambda";
    line->roles |= ROLE_LIBRARY;
}

bool code_image_find(struct code_image *image, uint64_t offset, struct source_line *line,
                     struct anonymous_name *anonymous)
{
    if (!image->was_read)
        read_functions(image);
    size_t index;
    PARTITION_POINT(index, image->functions.count, image->functions.items[index].start <= offset);
    if (!index || offset >= image->functions.items[index - 1].end)
        return false;
    const struct image_function *function = &image->functions.items[index - 1];
    *line = (struct source_line){.function = function->name, .roles = ROLE_LANGUAGE};
    line->function_file = find_line(function, function->start, &line->function_line);
    line->file = find_line(function, offset, &line->line);
    if (is_library_file(line->function_file, image->library_files))
        line->roles |= ROLE_LIBRARY;
    if (!line->function)
        name_anonymous(line, anonymous);
    return true;
}
