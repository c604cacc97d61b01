#include "languages/nix/builtins.h"

#include "base/common.h"
#include "languages/nix/handler/state.h"

enum {
    FEWEST_BUILTINS = 50,
    MOST_ARGUMENTS = 8,
    MOST_WRAPPED = 1 << 14,
};

/* Offsets in a PrimOp. `entry` is the word through which it is called: a plain pointer, or the last
 * word of a std::function. */
static const struct shape {
    bool has_indices;
    size_t name, arity, entry;
} shapes[] = {{false, 16, 8, 0}, {true, 0, 56, 104}, {true, 0, 56, 136}, {true, 0, 56, 72}};

struct builtin {
    char name[64];
    uintptr_t *entry;
};

/* Nix never frees a PrimOp. */
static uintptr_t **wrapped;
static size_t wrapped_count;

bool builtins_prepare(void)
{
    wrapped = map_table(MOST_WRAPPED * sizeof *wrapped);
    return wrapped != NULL;
}

static unsigned trampoline_at(uintptr_t address)
{
    return (unsigned)min_u64((address - (uintptr_t)trampolines) / TRAMPOLINE_BYTES,
                             TRAMPOLINE_COUNT);
}

static bool read_builtin(const struct shape *shape, uintptr_t base_env, size_t index,
                         struct builtin *builtin)
{
    struct reader reader = {0};
    uintptr_t value = peek_word(&reader, base_env + nix.layout.env_values + index * sizeof value);
    uintptr_t primop = value ? peek_word(&reader, value + sizeof value) : 0;
    uintptr_t name = primop + shape->name, entry = primop + shape->entry;
    builtin->entry = (uintptr_t *)entry;
    struct dl_find_object module;
    return shape->has_indices == nix.layout.has_indices &&
           peek_word(&reader, primop + shape->arity) - 1 < MOST_ARGUMENTS &&
           peek_string(&reader, shape->has_indices ? name : peek_word(&reader, name), builtin->name,
                       sizeof builtin->name) &&
           *builtin->name && _dl_find_object((void *)peek_word(&reader, entry), &module) == 0;
}

static bool fits(const struct shape *shape, uintptr_t base_env)
{
    size_t count = 0;
    struct builtin builtin;
    for (size_t i = 0; i < BASE_ENV_VALUES && count < FEWEST_BUILTINS; i++)
        count += read_builtin(shape, base_env, i, &builtin) &&
                 (range_holds(nix.code, *builtin.entry) ||
                  trampoline_at(*builtin.entry) < TRAMPOLINE_COUNT);
    return count == FEWEST_BUILTINS;
}

/* These take about as long as a trampoline does, and allocate nothing. People write the first four
 * as operators. */
static bool is_slight(const char *name)
{
    static const char *const slight[] = {
        "sub",        "mul",   "div",    "lessThan", "add",     "bitAnd",  "bitOr",  "bitXor",
        "length",     "head",  "elemAt", "getAttr",  "hasAttr", "isAttrs", "isBool", "isFloat",
        "isFunction", "isInt", "isList", "isNull",   "isPath",  "isString"};
    for (size_t i = 0; i < COUNT_OF(slight); i++)
        if (strcmp(name, slight[i]) == 0)
            return true;
    return false;
}

/* The one that it had before, or a new one; TRAMPOLINE_COUNT when none is left. */
static unsigned trampoline_for(const struct builtin *builtin)
{
    const char *name = rtprof_keep_text(builtin->name);
    unsigned index = name ? FIRST_BUILTIN : TRAMPOLINE_COUNT;
    for (; index < TRAMPOLINE_COUNT; index++) {
        if (!nix.builtin_names[index]) {
            nix.builtin_names[index] = name;
            trampoline_targets[index] = *builtin->entry;
        }
        if (nix.builtin_names[index] == name && trampoline_targets[index] == *builtin->entry)
            break;
    }
    return index;
}

static void wrap(const struct builtin *builtin)
{
    if (is_slight(builtin->name) || trampoline_at(*builtin->entry) < TRAMPOLINE_COUNT)
        return;
    unsigned index = trampoline_for(builtin);
    if (index == TRAMPOLINE_COUNT || wrapped_count == MOST_WRAPPED) {
        rtprof_warn(
            "Nix has more builtins than rtprof can name; the rest count for their callers.");
        return;
    }
    wrapped[wrapped_count++] = builtin->entry;
    __atomic_store_n(builtin->entry, (uintptr_t)trampolines[index], __ATOMIC_RELEASE);
}

const char *builtins_wrap(uintptr_t base_env)
{
    const struct shape *shape = shapes;
    while (!fits(shape, base_env))
        if (++shape == shapes + COUNT_OF(shapes))
            return "its builtins have other fields";
    struct builtin builtin;
    for (size_t i = 0; i < BASE_ENV_VALUES; i++)
        if (read_builtin(shape, base_env, i, &builtin))
            wrap(&builtin);
    return NULL;
}

void builtins_unwrap(void)
{
    while (wrapped_count) {
        uintptr_t *entry = wrapped[--wrapped_count];
        if (trampoline_at(*entry) < TRAMPOLINE_COUNT)
            __atomic_store_n(entry, trampoline_targets[trampoline_at(*entry)], __ATOMIC_RELEASE);
    }
}
