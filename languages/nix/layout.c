#include "languages/nix/layout.h"

#include "base/common.h"
#include "languages/nix/handler/source.h"

enum {
    STATE_SEARCH_BYTES = 32768,
    VECTOR_BYTES = 24,
};

void layout_choose(void)
{
    static const struct layout up_to_2_8 = {.lambda_name = 24,
                                            .lambda_body = 48,
                                            .with_attrs = 24,
                                            .attrs_position = 16,
                                            .env_values = 16};
    static const struct layout from_2_21 = {.has_indices = true,
                                            .lambda_name = 12,
                                            .lambda_body = 32,
                                            .with_attrs = 16,
                                            .attrs_position = 12,
                                            .env_values = 8};
    /* The name gives the arguments away: later it takes an EvalState. */
    void *old_bind = rtprof_find_symbol("_ZN3nix10ExprLambda8bindVarsERKNS_9StaticEnvE");
    nix.layout = old_bind ? up_to_2_8 : from_2_21;
}

/* Every evaluator makes these symbols first. */
static bool holds_symbols(struct reader *reader, uintptr_t chunks,
                          const struct symbol_format *format)
{
    static const char *const first[] = {"<with>", "outPath", "drvPath"};
    char name[HOST_NAME_BYTES];
    for (uint32_t i = 0; i < COUNT_OF(first); i++)
        if (!source_symbol_in(reader, chunks, format, i, name) || strcmp(name, first[i]) != 0)
            return false;
    uintptr_t capacity = peek_word(reader, chunks + 2 * sizeof chunks) - peek_word(reader, chunks);
    return (format->table_step == VECTOR_BYTES) ==
           (capacity == format->chunk_entries * format->entry_bytes);
}

static void look_for_symbols(struct reader *reader, uintptr_t state, size_t offset)
{
    static const struct symbol_format formats[] = {
        {VECTOR_BYTES, 8192, 32, 0, 0}, /* std::string */
        {VECTOR_BYTES, 8192, 24, 8, 0}, /* from 2.30, a Value */
        {VECTOR_BYTES, 8192, 32, 8, 0}, /* which is then aligned */
        {VECTOR_BYTES, 8192, 24, 8, 8}, /* and whose text follows its length */
        {VECTOR_BYTES, 8192, 32, 8, 8}, {8, 65536, 32, 8, 8}, /* 2.35 has a fixed table */
    };
    uintptr_t chunks = peek_word(reader, state + offset);
    for (size_t i = 0; chunks && !nix.layout.symbols && i < COUNT_OF(formats); i++) {
        if (holds_symbols(reader, chunks, &formats[i])) {
            nix.layout.symbols_at = offset;
            nix.layout.symbols = &formats[i];
        }
    }
}

const char *layout_check_state(uintptr_t state)
{
    struct layout *layout = &nix.layout;
    struct reader reader = {0};
    for (size_t offset = 0; layout->has_indices && !(layout->symbols && layout->origins_at);
         offset += sizeof state) {
        if (offset == STATE_SEARCH_BYTES)
            return layout->symbols ? "its table of positions is unknown"
                                   : "its table of symbols is unknown";
        if (!layout->symbols)
            look_for_symbols(&reader, state, offset);
        if (!layout->origins_at && source_is_origins(&reader, state + offset))
            layout->origins_at = offset;
    }
    return NULL;
}

static bool points_at_node(struct reader *reader, uintptr_t field)
{
    return class_at(reader, peek_word(reader, field)) != CLASS_COUNT;
}

/* An empty map shows where the map lies, but nothing of its bindings. */
static bool check_attrs(struct tables *tables, uintptr_t node, bool *is_checked)
{
    static const struct {
        size_t attrs_map, call_position;
        bool has_indices, has_pools;
    } shapes[] = {{40, 40, false, false}, {24, 40, true, false}, {32, 56, true, true}};
    struct reader *reader = &tables->reader;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        uintptr_t header = node + shapes[i].attrs_map;
        struct cxx_tree tree;
        if (shapes[i].has_indices != nix.layout.has_indices ||
            !peek(reader, &tree, header, sizeof tree))
            continue;
        bool is_empty = !tree.parent && tree.left == header && tree.right == header;
        if (!is_empty &&
            peek_word(reader, tree.parent + offsetof(struct cxx_tree, parent)) != header)
            continue;
        nix.layout.attrs_map = shapes[i].attrs_map;
        nix.layout.call_position = shapes[i].call_position;
        nix.layout.has_pools = shapes[i].has_pools;
        char name[HOST_NAME_BYTES];
        *is_checked = !is_empty;
        return is_empty || (points_at_node(reader, tree.left + BINDING_VALUE) &&
                            source_symbol(tables, tree.left + BINDING_NAME, name));
    }
    return false;
}

const char *layout_check_node(struct node_class *type, uintptr_t node, uintptr_t state)
{
    struct tables tables = {.state = state};
    struct reader *reader = &tables.reader;
    struct place place;
    bool is_checked = true, ok = true;
    uintptr_t first = peek_word(reader, node + FIRST_FIELD);
    if (type->id == CLASS_LAMBDA)
        ok = points_at_node(reader, node + nix.layout.lambda_body) &&
             source_place(&tables, node + FIRST_FIELD, &place);
    else if (type->id == CLASS_CALL)
        ok = points_at_node(reader, node + FIRST_FIELD);
    else if (type->id == CLASS_WITH)
        ok = points_at_node(reader, node + nix.layout.with_attrs);
    else if (type->id == CLASS_ATTRS)
        ok = check_attrs(&tables, node, &is_checked);
    else if (type->id == CLASS_LET)
        ok = points_at_node(reader, node + LET_BODY) && class_at(reader, first) == CLASS_ATTRS &&
             check_attrs(&tables, first, &is_checked);
    type->is_checked = ok && is_checked;
    return ok ? NULL : "its expressions have other fields";
}

/* The first value of all is the set of builtins. */
const char *layout_check_values(uintptr_t base_env)
{
    enum {
        SET_TAG = 6,
        LOW_TAG_MASK = 7,
        LOW_TAG_OF_ONE_WORD = 1
    };
    struct reader reader = {0};
    uint32_t tag =
        (uint32_t)peek_word(&reader, peek_word(&reader, base_env + nix.layout.env_values));
    if (tag == SET_TAG)
        nix.layout.value_bytes = 24;
    else if ((tag & LOW_TAG_MASK) == LOW_TAG_OF_ONE_WORD)
        nix.layout.value_bytes = 16;
    return nix.layout.value_bytes ? NULL : "its values have other tags";
}
