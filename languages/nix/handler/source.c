#include "languages/nix/handler/source.h"

#include "base/common.h"

enum origin_kind {
    ORIGIN_STDIN = 1,
    ORIGIN_STRING,
    ORIGIN_FILE
};

/* A node of PosTable's map. A position's index is 1 + `first` + its offset in the text. */
struct origin {
    struct cxx_tree tree;
    uint32_t key;
    _Alignas(uintptr_t) uint32_t first;
    uintptr_t text[2]; /* a shared pointer: to a std::string, or else to a file system */
    struct cxx_string path;
    char short_path[16];
    uint8_t kind;
    size_t size;
};

/* A position that has no index. For all but a file, `file` holds the whole text. */
struct direct_position {
    uintptr_t file;
    uint32_t line;
    uint32_t kind : 2, column : 30;
};

/* The parser's state in the releases that have those. */
struct parse_data {
    uintptr_t state, symbols, result;
    struct cxx_string folder;
    char short_folder[16];
    uintptr_t file;
    uint32_t kind;
};

enum {
    DIRECT_FILE,
    DIRECT_STDIN,
    DIRECT_STRING,
    PADDING_BYTES = 2, /* that Nix adds to a text for its scanner */
    DEEPEST_TREE = 64,
};

bool source_symbol_in(struct reader *reader, uintptr_t chunks, const struct symbol_format *format,
                      uint32_t index, char name[HOST_NAME_BYTES])
{
    uintptr_t chunk =
        peek_word(reader, chunks + index / format->chunk_entries * format->table_step);
    uintptr_t entry = chunk + index % format->chunk_entries * format->entry_bytes;
    uintptr_t text = chunk ? peek_word(reader, entry + format->pointer_at) : 0;
    return peek_text(reader, text + format->text_at, name, HOST_NAME_BYTES);
}

bool source_symbol(struct tables *tables, uintptr_t field, char name[HOST_NAME_BYTES])
{
    struct reader *reader = &tables->reader;
    if (!nix.layout.has_indices)
        return peek_string(reader, peek_word(reader, field), name, HOST_NAME_BYTES);
    uint32_t id;
    return peek(reader, &id, field, sizeof id) && id &&
           source_symbol_in(reader, peek_word(reader, tables->state + nix.layout.symbols_at),
                            nix.layout.symbols, id - 1, name);
}

static void set_file(struct place *place, const char *file)
{
    memcpy(place->file, file, strlen(file) + 1);
}

/* Those have paths that look like any other. */
static void recognise_builtin(struct place *place)
{
    static const char *const files[][2] = {
        {"//builtin/derivation.nix", "<nix/derivation.nix>"},
        {"/derivation-internal.nix", "<nix/derivation.nix>"},
        {"/__corepkgs__/fetchurl.nix", "<nix/fetchurl.nix>"},
        {"/fetchurl.nix", "<nix/fetchurl.nix>"},
        {"/call-flake.nix", "<nix/call-flake.nix>"},
        {"/imported-drv-to-derivation.nix", "<nix/imported-drv-to-derivation.nix>"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(place->file, files[i][0]) == 0) {
            *place = (struct place){.is_builtin = true};
            set_file(place, files[i][1]);
        }
    }
}

static bool direct_place(struct reader *reader, struct direct_position position,
                         struct place *place)
{
    *place = (struct place){.at = position.line};
    if (!position.file || position.kind > DIRECT_STRING)
        return false;
    if (position.kind != DIRECT_FILE)
        set_file(place, position.kind == DIRECT_STDIN ? "«stdin»" : "«string»");
    else if (!peek_string(reader, position.file, place->file, sizeof place->file))
        return false;
    recognise_builtin(place);
    return true;
}

uint32_t source_count_lines(const char *text, size_t size)
{
    uint32_t count = 0;
    for (const char *at = text; (at = memchr(at, '\n', size - (size_t)(at - text))); at++)
        count++;
    return count;
}

static uint32_t line_in_text(struct reader *reader, uintptr_t text, size_t offset)
{
    char piece[256];
    uint32_t line = 1;
    for (size_t done = 0, size; done < offset; done += size) {
        size = min_u64(sizeof piece, offset - done);
        if (!peek(reader, piece, text + done, size))
            return 0;
        line += source_count_lines(piece, size);
    }
    return line;
}

static bool is_origin(const struct origin *origin)
{
    return origin->key == origin->first && origin->kind >= ORIGIN_STDIN &&
           origin->kind <= ORIGIN_FILE && origin->size - PADDING_BYTES < UINT32_MAX;
}

static bool origin_place(struct reader *reader, const struct origin *origin, uint32_t offset,
                         struct place *place)
{
    if (!is_origin(origin) || offset > origin->size)
        return false;
    if (origin->kind != ORIGIN_FILE) {
        *place =
            (struct place){.at = line_in_text(reader, peek_word(reader, origin->text[0]), offset)};
        set_file(place, origin->kind == ORIGIN_STDIN ? "«stdin»" : "«string»");
        return true;
    }
    *place = (struct place){.file_bytes = (uint32_t)origin->size - PADDING_BYTES, .at = offset};
    if (!peek_text(reader, origin->path.text, place->file, sizeof place->file))
        return false;
    recognise_builtin(place);
    return true;
}

static bool indexed_place(struct tables *tables, uint32_t index, struct place *place)
{
    struct reader *reader = &tables->reader;
    struct origin origin, found = {0};
    uintptr_t node = peek_word(reader, tables->state + nix.layout.origins_at +
                                           offsetof(struct cxx_tree, parent));
    for (int depth = 0; depth < DEEPEST_TREE && peek(reader, &origin, node, sizeof origin);
         depth++) {
        if (origin.key <= index)
            found = origin;
        node = origin.key <= index ? origin.tree.right : origin.tree.left;
    }
    return origin_place(reader, &found, index - found.first, place);
}

bool source_place(struct tables *tables, uintptr_t field, struct place *place)
{
    uint32_t id;
    struct direct_position position;
    if (nix.layout.has_indices)
        return peek(&tables->reader, &id, field, sizeof id) && id &&
               indexed_place(tables, id - 1, place);
    return peek(&tables->reader, &position, field, sizeof position) && position.line &&
           direct_place(&tables->reader, position, place);
}

bool source_place_of_node(struct tables *tables, uintptr_t node, struct place *place)
{
    struct reader *reader = &tables->reader;
    for (int depth = 0; depth < DEEPEST_TREE; depth++) {
        enum class_id type = class_at(reader, node);
        switch (type) {
        case CLASS_LET:
            node = peek_word(reader, node + LET_BODY);
            break;
        case CLASS_LIST:
            node = peek_word(reader, peek_word(reader, node + FIRST_FIELD));
            break;
        case CLASS_NOT:
        case CLASS_HAS_ATTR:
            node = peek_word(reader, node + FIRST_FIELD);
            break;
        case CLASS_CALL:
            if (nix.layout.call_position &&
                source_place(tables, node + nix.layout.call_position, place))
                return true;
            node = peek_word(reader, node + FIRST_FIELD);
            break;
        case CLASS_ATTRS:
            return source_place(tables, node + nix.layout.attrs_position, place);
        default:
            return type <= CLASS_VAR && source_place(tables, node + FIRST_FIELD, place);
        }
    }
    return false;
}

bool source_is_origins(struct reader *reader, uintptr_t header)
{
    struct cxx_tree tree;
    struct origin first, last;
    return peek(reader, &tree, header, sizeof tree) && !tree.colour &&
           peek_word(reader, tree.parent + offsetof(struct cxx_tree, parent)) == header &&
           peek(reader, &first, tree.left, sizeof first) && is_origin(&first) && !first.key &&
           peek(reader, &last, tree.right, sizeof last) && is_origin(&last);
}

bool source_being_parsed(struct tables *tables, struct range frame, struct place *place)
{
    struct reader *reader = &tables->reader;
    if (nix.layout.has_indices) {
        struct origin last;
        uintptr_t header = tables->state + nix.layout.origins_at;
        return peek(reader, &last, peek_word(reader, header + offsetof(struct cxx_tree, right)),
                    sizeof last) &&
               origin_place(reader, &last, 0, place);
    }
    struct parse_data data;
    for (uintptr_t at = frame.start; at + sizeof data <= frame.end; at += sizeof at)
        if (peek(reader, &data, at, sizeof data) && data.state == tables->state &&
            data.symbols == tables->state &&
            direct_place(reader, (struct direct_position){data.file, 1, data.kind, 1}, place))
            return true;
    return false;
}
