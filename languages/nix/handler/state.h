/* What is known of the Nix in this process: the classes of its syntax tree, and how its release
 * lays things out. */
#ifndef LANGUAGES_NIX_HANDLER_STATE_H
#define LANGUAGES_NIX_HANDLER_STATE_H

#include "arch/trampolines.h"
#include "languages/nix/handler/memory.h"

/* Every release has the classes up to CLASS_VAR. From that one on they are leaves. */
enum class_id {
    CLASS_LAMBDA,
    CLASS_CALL,
    CLASS_LET,
    CLASS_ATTRS,
    CLASS_LIST,
    CLASS_WITH,
    CLASS_IF,
    CLASS_NOT,
    CLASS_HAS_ATTR,
    CLASS_SELECT,
    CLASS_ASSERT,
    CLASS_EQUAL,
    CLASS_UNEQUAL,
    CLASS_AND,
    CLASS_OR,
    CLASS_IMPLIES,
    CLASS_UPDATE,
    CLASS_JOIN_LISTS,
    CLASS_JOIN_STRINGS,
    CLASS_VAR,
    CLASS_INHERIT_FROM,
    CLASS_INT,
    CLASS_FLOAT,
    CLASS_STRING,
    CLASS_PATH,
    CLASS_POS,
    CLASS_COUNT
};

/* Of a vtable, after the two destructors. */
enum slot {
    SLOT_SHOW = 2,
    SLOT_BIND,
    SLOT_EVAL,
    SLOT_MAYBE_THUNK,
    MOST_SLOTS = 64
};

enum {
    /* A call's function, a let's bindings, a list's elements, the operand of ! and ?; or else the
     * node's position. */
    FIRST_FIELD = 8,
    LET_BODY = 16,
    /* In the map's node for a binding. */
    BINDING_NAME = 32,
    BINDING_VALUE = 48,
    BINDING_POSITION = 56,
    BASE_ENV_VALUES = 128,

    CLASS_PLACES = 512,
    FIRST_BUILTIN = CLASS_COUNT, /* the trampolines before it are those of the classes */
};

struct node_class {
    enum class_id id;
    uintptr_t *vtable; /* NULL when this release lacks the class */
    void (*bind)(uintptr_t node, uintptr_t first, uintptr_t second);
    void (*eval)(uintptr_t node, uintptr_t state, uintptr_t env, uintptr_t value);
    bool is_checked;
    /* A marked node points at this copy, whose `eval` is the class's trampoline. */
    struct {
        uintptr_t offset_to_top, type_info, slots[MOST_SLOTS];
    } marked;
};

/* The table of symbols is a table of chunks of entries. */
struct symbol_format {
    size_t table_step, chunk_entries, entry_bytes;
    size_t pointer_at, text_at; /* in an entry, and in what that points at */
};

/* Offsets in bytes. Those that are 0 have not been learnt yet. */
struct layout {
    bool has_indices; /* for symbols and positions, rather than pointers */
    size_t lambda_name, lambda_body, with_attrs, attrs_position, env_values;
    size_t attrs_map, call_position;
    bool has_pools;                /* nodes lie in pools, and binding moves their parts there */
    size_t symbols_at, origins_at; /* in an EvalState */
    const struct symbol_format *symbols;
    size_t value_bytes;
};

struct nix {
    struct node_class classes[CLASS_COUNT];
    struct node_class *by_vtable[CLASS_PLACES];
    struct layout layout;
    struct range code; /* of the evaluator's module */
    struct range collector;
    struct range parser;     /* EvalState::parse, once it has been seen */
    _Atomic uintptr_t state; /* the EvalState that was seen last */
    pthread_t thread;        /* and where */
    const char *builtin_names[TRAMPOLINE_COUNT];
};

extern struct nix nix;

/* Lets class_of_vtable find it, by its own vtable and by the copy. */
void class_enter(struct node_class *type);

static inline size_t class_place(uintptr_t vtable)
{
    return vtable / sizeof vtable % CLASS_PLACES;
}

/* NULL for any other word. */
static inline struct node_class *class_of_vtable(uintptr_t vtable)
{
    for (size_t place = class_place(vtable);; place = (place + 1) % CLASS_PLACES) {
        struct node_class *type = nix.by_vtable[place];
        if (!type || vtable == (uintptr_t)type->vtable || vtable == (uintptr_t)type->marked.slots)
            return type;
    }
}

/* CLASS_COUNT when that is no node. */
enum class_id class_at(struct reader *reader, uintptr_t node);

#endif
