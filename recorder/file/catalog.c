#include "recorder/file/catalog.h"

#include "base/common.h"
#include "symbols/languages/own_code.h"

/* Interned by their bytes, so they have no padding. */
struct module_key {
    uint32_t path, build_id, is_program;
};

struct function_key {
    uint32_t name, parameters, unit, file, line, module;
    uint64_t address, roles;
};

struct place_key {
    uint64_t address;
    uint32_t module, line_count;
    struct place_line {
        uint32_t function, file, line;
    } lines[MAX_INLINE_DEPTH];
};

static uint32_t intern(struct catalog *catalog, struct intern_table *table, const void *key,
                       size_t size)
{
    uint32_t id;
    return catalog_check(catalog, intern_bytes(table, key, size, &id)) ? id : 0;
}

uint32_t catalog_text(struct catalog *catalog, const char *text)
{
    return intern(catalog, &catalog->text, text, text ? strlen(text) : 0);
}

uint32_t catalog_module(struct catalog *catalog, const char *path, const char *build_id,
                        bool is_program)
{
    struct module_key key = {catalog_text(catalog, path), catalog_text(catalog, build_id),
                             is_program};
    return intern(catalog, &catalog->modules, &key, sizeof key);
}

uint32_t catalog_place(struct catalog *catalog, uint32_t module, uint64_t address,
                       const struct source_line *lines, size_t line_count)
{
    struct place_key key = {
        .address = address, .module = module, .line_count = (uint32_t)line_count};
    for (size_t i = 0; i < line_count; i++) {
        const struct source_line *line = &lines[i];
        struct function_key function = {
            .name = catalog_text(catalog, line->function ? line->function : "[unknown]"),
            .parameters = catalog_text(catalog, line->parameters),
            .unit = catalog_text(catalog, line->unit),
            .file = catalog_text(catalog, line->function_file),
            .line = line->function_line,
            .module = module,
            .address = line->function_address,
            .roles = line->roles};
        if (is_scheme_module_code(line->function, line->function_file))
            function.roles |= ROLE_PLUMBING;
        key.lines[i] =
            (struct place_line){intern(catalog, &catalog->functions, &function, sizeof function),
                                catalog_text(catalog, line->file), line->line};
        if (!key.lines[i].function)
            return 0;
    }
    return intern(catalog, &catalog->places, &key,
                  offsetof(struct place_key, lines) + line_count * sizeof *key.lines);
}

static const void *key_of(const struct intern_table *table, uint32_t id)
{
    return interned_text(table, id);
}

struct source_line catalog_function_at(const struct catalog *catalog, uint32_t place)
{
    if (!place)
        return (struct source_line){.function = ""};
    const struct place_key *key = key_of(&catalog->places, place);
    const struct function_key *function =
        key_of(&catalog->functions, key->lines[key->line_count - 1].function);
    return (struct source_line){.function = interned_text(&catalog->text, function->name),
                                .parameters = interned_text(&catalog->text, function->parameters),
                                .unit = interned_text(&catalog->text, function->unit),
                                .function_file = interned_text(&catalog->text, function->file),
                                .function_line = function->line,
                                .function_address = function->address,
                                .roles = (uint32_t)function->roles};
}

uint32_t catalog_next_id(struct catalog *catalog, enum record_type type)
{
    return ++catalog->last_ids[type];
}

/* Gives the id in the file, and returns whether the definition is still to be written. */
static bool is_new(struct catalog *catalog, enum record_type type, uint32_t id, uint32_t *file_id)
{
    *file_id = (uint32_t)map_get(&catalog->written, map_pair(type, id));
    if (!id || *file_id)
        return false;
    *file_id = catalog_next_id(catalog, type);
    return catalog_check(catalog, map_put(&catalog->written, map_pair(type, id), *file_id));
}

uint32_t catalog_write_text(struct catalog *catalog, uint32_t text)
{
    uint32_t id;
    if (is_new(catalog, RECORD_STRING, text, &id)) {
        write_record(catalog->writer, RECORD_STRING, 2);
        write_uint(catalog->writer, id);
        write_text(catalog->writer, interned_text(&catalog->text, text));
    }
    return id;
}

static uint32_t write_module(struct catalog *catalog, uint32_t module)
{
    uint32_t id;
    if (!is_new(catalog, RECORD_MODULE, module, &id))
        return id;
    const struct module_key *key = key_of(&catalog->modules, module);
    uint64_t fields[] = {id, catalog_write_text(catalog, key->path),
                         catalog_write_text(catalog, key->build_id), key->is_program};
    write_numbers(catalog->writer, RECORD_MODULE, fields, COUNT_OF(fields));
    return id;
}

static uint32_t write_function(struct catalog *catalog, uint32_t function)
{
    uint32_t id;
    if (!is_new(catalog, RECORD_FUNCTION, function, &id))
        return id;
    const struct function_key *key = key_of(&catalog->functions, function);
    uint64_t fields[] = {id,
                         catalog_write_text(catalog, key->name),
                         catalog_write_text(catalog, key->file),
                         key->line,
                         write_module(catalog, key->module),
                         key->address,
                         key->roles,
                         catalog_write_text(catalog, key->parameters),
                         catalog_write_text(catalog, key->unit)};
    write_numbers(catalog->writer, RECORD_FUNCTION, fields, COUNT_OF(fields));
    return id;
}

uint32_t catalog_write_place(struct catalog *catalog, uint32_t place)
{
    uint32_t id;
    if (!is_new(catalog, RECORD_LOCATION, place, &id))
        return id;
    const struct place_key *key = key_of(&catalog->places, place);
    uint32_t count = key->line_count;
    uint32_t module = write_module(catalog, key->module);
    struct place_line lines[MAX_INLINE_DEPTH];
    for (uint32_t i = 0; i < count; i++)
        lines[i] = (struct place_line){write_function(catalog, key->lines[i].function),
                                       catalog_write_text(catalog, key->lines[i].file),
                                       key->lines[i].line};
    struct writer *writer = catalog->writer;
    write_record(writer, RECORD_LOCATION, 4);
    write_uint(writer, id);
    write_uint(writer, module);
    write_uint(writer, key->address);
    write_array(writer, 3 * (size_t)count);
    for (uint32_t i = 0; i < count; i++) {
        write_uint(writer, lines[i].function);
        write_uint(writer, lines[i].file);
        write_uint(writer, lines[i].line);
    }
    return id;
}

static uint32_t find_stack(const struct catalog *catalog, uint32_t parent, uint32_t place)
{
    if (parent) {
        uint32_t first = catalog->stacks.items[parent - 1].first_child;
        if (!first || catalog->stacks.items[first - 1].place == place)
            return first;
    }
    return (uint32_t)map_get(&catalog->stack_ids, map_pair(parent, place));
}

static bool add_stack(struct catalog *catalog, uint32_t parent, uint32_t place)
{
    if (!ARRAY_PUSH(&catalog->stacks, (struct catalog_stack){parent, place, 0}))
        return false;
    if (!parent || catalog->stacks.items[parent - 1].first_child)
        return map_put(&catalog->stack_ids, map_pair(parent, place), catalog->stacks.count);
    catalog->stacks.items[parent - 1].first_child = (uint32_t)catalog->stacks.count;
    return true;
}

uint32_t catalog_write_stack(struct catalog *catalog, uint32_t parent, uint32_t place)
{
    uint32_t id = find_stack(catalog, parent, place);
    if (id || !place || !catalog_check(catalog, add_stack(catalog, parent, place)))
        return id;
    id = (uint32_t)catalog->stacks.count;
    uint64_t fields[] = {id, parent, catalog_write_place(catalog, place)};
    write_numbers(catalog->writer, RECORD_STACK, fields, COUNT_OF(fields));
    return id;
}

catalog_stacks catalog_begin_file(struct catalog *catalog)
{
    catalog_stacks old = catalog->stacks;
    catalog->stacks = (catalog_stacks){0};
    map_free(&catalog->stack_ids);
    map_free(&catalog->written);
    memset(catalog->last_ids, 0, sizeof catalog->last_ids);
    return old;
}

void catalog_free(struct catalog *catalog)
{
    free(catalog_begin_file(catalog).items);
    intern_table_free(&catalog->text);
    intern_table_free(&catalog->modules);
    intern_table_free(&catalog->functions);
    intern_table_free(&catalog->places);
}
