/* The heap also holds C structures and raw buffers, whose first word may look like any tag. So a
 * tag is believed only if the object's size and kind go with it. */
#include "languages/guile/handler/objects.h"

enum {
    CELL_BYTES = 2 * sizeof(scm_t_bits),
    TYPE_MASK = 0x7f,
    LENGTH_SHIFT = 8,
    REMEMBERED_NAMES = 256,
    PARAMETER_FLUID = 1, /* its field, after the procedure */
};

static const struct tagged_type {
    const char *name;
    uint8_t cells; /* 0 for any size */
    bool may_be_atomic;
} by_tag[TYPE_MASK + 1] = {
    [scm_tc7_symbol] = {"symbol", 2, false},
    [scm_tc7_variable] = {"variable", 1, false},
    [scm_tc7_string] = {"string", 2, false},
    [scm_tc7_stringbuf] = {"string data", 0, true},
    [scm_tc7_hashtable] = {"hash-table", 2, false},
    [scm_tc7_weak_table] = {"hash-table", 1, false},
    [scm_tc7_weak_set] = {"weak-set", 1, false},
    [scm_tc7_pointer] = {"pointer", 1, false},
    [scm_tc7_fluid] = {"fluid", 1, false},
    [scm_tc7_dynamic_state] = {"dynamic-state", 1, false},
    [scm_tc7_frame] = {"frame", 0, false},
    [scm_tc7_keyword] = {"keyword", 1, false},
    [scm_tc7_atomic_box] = {"atomic-box", 1, false},
    [scm_tc7_syntax] = {"syntax", 0, false},
#ifdef scm_tc7_values
    [scm_tc7_values] = {"values", 0, false},
#endif
    [scm_tc7_program] = {"procedure", 0, false},
    [scm_tc7_vm_cont] = {"continuation", 1, false},
    [scm_tc7_bytevector] = {"bytevector", 0, true},
    [scm_tc7_array] = {"array", 0, false},
    [scm_tc7_bitvector] = {"bitvector", 0, true},
    [scm_tc7_smob] = {"smob", 0, false},
    [scm_tc7_port] = {"port", 0, false},
};

static struct remembered_name {
    scm_t_bits tag;
    const char *name;
} * remembered;

void objects_remember_names(void)
{
    static struct remembered_name names[REMEMBERED_NAMES];
    remembered = names;
}

/* In 2.2 a struct's tag leads to its vtable's fields, and in 3.0 to the vtable itself. */
static struct value vtable_of(scm_t_bits tag)
{
    struct rtprof_object object;
    scm_t_bits start = tag - scm_tc3_struct - (FIRST_FIELD == 1 ? 0 : CELL_BYTES);
    if (!rtprof_object_find((const void *)start, &object) || object.start != (const void *)start ||
        object.size < (FIRST_FIELD + scm_vtable_offset_user) * sizeof tag)
        return (struct value){0};
    struct value vtable = value_at(start, true);
    return value_is_struct(vtable) ? vtable : (struct value){0};
}

static bool is_applicable(struct value vtable)
{
    return value_word(vtable, FIRST_FIELD + scm_vtable_index_flags) & SCM_VTABLE_FLAG_APPLICABLE;
}

struct value parameter_fluid(struct value value)
{
    struct value fluid = struct_field(value, PARAMETER_FLUID);
    return value_is(fluid, scm_tc7_fluid) && is_applicable(vtable_of(value.tag))
               ? fluid
               : (struct value){0};
}

static __attribute__((noinline)) const char *read_struct_type(struct value value)
{
    struct value vtable = vtable_of(value.tag);
    struct value name = struct_field(vtable, scm_vtable_index_name);
    char text[HOST_NAME_BYTES];
    if (!vtable.words)
        return NULL;
    if (name.words && value_text(name, text))
        return rtprof_keep_text(text);
    if (is_applicable(vtable))
        return parameter_fluid(value).words ? "parameter" : "procedure";
    return "struct";
}

static const char *struct_type(struct value value)
{
    if (!remembered)
        return read_struct_type(value);
    struct remembered_name *known = &remembered[scramble(value.tag) % REMEMBERED_NAMES];
    if (known->tag != value.tag)
        *known = (struct remembered_name){value.tag, read_struct_type(value)};
    return known->name;
}

static const char *number_type(scm_t_bits tag)
{
    switch (tag) {
    case scm_tc16_big:
        return "bignum";
    case scm_tc16_real:
        return "flonum";
    case scm_tc16_complex:
        return "complex";
    case scm_tc16_fraction:
        return "fraction";
    default:
        return NULL;
    }
}

/* The collector rounds a size up by less than it is. */
static bool is_vector(struct value value)
{
    size_t words = 1 + (value.tag >> LENGTH_SHIFT);
    return (value_is(value, scm_tc7_vector) || value_is(value, scm_tc7_wvect)) &&
           words <= value.words && value.words <= 2 * words;
}

/* A pair has no tag: it is two words, of which the first is a value. */
const char *guile_object_type(const void *object, size_t size)
{
    struct rtprof_object found;
    if (!rtprof_object_find(object, &found))
        return NULL;
    size = found.size;
    struct value value = {(scm_t_bits)object, *(const scm_t_bits *)object,
                          size / sizeof(scm_t_bits), true};
    bool is_atomic = found.kind == RTPROF_KIND_ATOMIC;
    if (!(value.tag & 1))
        return value.tag && size == CELL_BYTES && found.kind == RTPROF_KIND_NORMAL ? "pair" : NULL;
    if (value_is_struct(value))
        return is_atomic ? NULL : struct_type(value);
    if (is_vector(value))
        return "vector";
    if (value_is(value, scm_tc7_number))
        return number_type(value.tag);
    const struct tagged_type *type = &by_tag[value.tag & TYPE_MASK];
    return value.tag <= UINT32_MAX && (!type->cells || size == (size_t)type->cells * CELL_BYTES) &&
                   (type->may_be_atomic || !is_atomic)
               ? type->name
               : NULL;
}
