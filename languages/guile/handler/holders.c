/* A module's table maps each symbol to its variable. A fluid's values lie in the threads' dynamic
 * states, and go by the variable that holds the fluid or its parameter. */
#include "languages/guile/handler/holders.h"

#include "languages/guile/handler/objects.h"

enum {
    BUCKETS = 1 << 14,
    MAX_CHAIN = 1024,
    MODULE_WORDS = 12, /* at least; the first field is its table */
    /* A dynamic state: two tables, a flag, and a cache of a cookie and then keys and values. */
    STATE_LOCALS = 0,
    STATE_VALUES = 1,
    STATE_CACHE = 4,
    STATE_WORDS = STATE_CACHE + 2 * 16,
    /* An entry of a weak table, after its hash. */
    ENTRY_NEXT = 1,
    ENTRY_KEY = 2,
    ENTRY_VALUE = 3,
};

struct note {
    struct note *next;
    scm_t_bits object;
    union {
        struct rtprof_holder holder; /* of a fluid */
        scm_t_bits binding;          /* the first that has the object as its value */
    };
};

/* Not in static data, which the collector scans. */
static struct findings {
    struct note *fluids[BUCKETS], *values[BUCKETS], *states;
} * found;

static struct note *add_note(struct note **list, scm_t_bits object)
{
    struct note *note = rtprof_heap_scratch(sizeof *note);
    *note = (struct note){.next = *list, .object = object};
    return *list = note;
}

static struct note **bucket_for(struct note **table, scm_t_bits object)
{
    return &table[scramble(object) % BUCKETS];
}

static const struct note *find_note(struct note **table, scm_t_bits object)
{
    const struct note *note = *bucket_for(table, object);
    while (note && note->object != object)
        note = note->next;
    return note;
}

static const scm_t_bits *slot_of(struct value value, size_t index)
{
    return index < value.words ? (const scm_t_bits *)value.bits + index : NULL;
}

static void note_fluid(struct value fluid, const char *kind, const char *name)
{
    struct rtprof_holder holder = {kind, rtprof_keep_text(name), (const void *)fluid.bits};
    rtprof_heap_name_slot(slot_of(fluid, 1), &holder);
    if (!find_note(found->fluids, fluid.bits))
        add_note(bucket_for(found->fluids, fluid.bits), fluid.bits)->holder = holder;
}

static scm_t_bits value_of(struct value binding)
{
    return value_word(pair_rest(binding), 1);
}

static bool name_slot(const scm_t_bits *slot, struct value binding, char name[HOST_NAME_BYTES])
{
    struct value symbol = pair_first(binding);
    if (!value_is(symbol, scm_tc7_symbol) || !value_text(symbol, name))
        return false;
    rtprof_heap_name_slot(
        slot, &(struct rtprof_holder){"variable", name, (const void *)pair_rest(binding).bits});
    return true;
}

static void name_variable(struct value binding)
{
    struct value variable = pair_rest(binding), value = value_field(variable, 1);
    char name[HOST_NAME_BYTES];
    if (!value_is(variable, scm_tc7_variable) || !value.words ||
        !name_slot(slot_of(variable, 1), binding, name))
        return;
    if (!find_note(found->values, value.bits))
        add_note(bucket_for(found->values, value.bits), value.bits)->binding = binding.bits;
    if (value_is(value, scm_tc7_fluid))
        note_fluid(value, "fluid", name);
    else if (parameter_fluid(value).words)
        note_fluid(parameter_fluid(value), "parameter", name);
}

/* Where a variable is never set, the compiler gives its value to the module's procedures. To their
 * author that is still a use of the variable, and no second holder. */
static void name_captured_values(struct value binding)
{
    struct value closure = value_at(value_of(binding), true);
    char name[HOST_NAME_BYTES];
    for (size_t i = FIRST_FREE_VARIABLE; value_is(closure, scm_tc7_program) && i < closure.words;
         i++) {
        const struct note *note = find_note(found->values, value_word(closure, i));
        if (note)
            name_slot(slot_of(closure, i), value_at(note->binding, true), name);
    }
}

static void each_entry(struct value table, void (*visit_entry)(struct value pair))
{
    struct value buckets = value_field(table, 1);
    for (size_t bucket = 1; value_is(table, scm_tc7_hashtable) && bucket < buckets.words;
         bucket++) {
        struct value rest = value_field(buckets, bucket);
        for (int i = 0; i < MAX_CHAIN && value_is_pair(rest); i++, rest = pair_rest(rest))
            visit_entry(pair_first(rest));
    }
}

static void visit_struct(struct value value)
{
    const char *type = guile_object_type((const void *)value.bits, value.words * sizeof value.bits);
    if (!type || strcmp(type, "module") != 0)
        return;
    each_entry(struct_field(value, 0), name_variable);
    each_entry(struct_field(value, 0), name_captured_values);
}

static void visit_hash_table(struct value table)
{
    struct value buckets = value_field(table, 1);
    if (!value_is(buckets, scm_tc7_vector))
        return;
    rtprof_heap_set_type((const void *)buckets.bits, NULL);
    rtprof_heap_set_type((const void *)value_word(table, 2), NULL);
}

static void visit_state(struct value state)
{
    if (!value_is(value_field(state, STATE_LOCALS), scm_tc7_hashtable) ||
        !value_is(value_field(state, STATE_VALUES), scm_tc7_weak_table))
        return;
    add_note(&found->states, state.bits);
}

static void visit(const struct rtprof_object *object)
{
    if (object->kind == RTPROF_KIND_ATOMIC || object->size < 4 * sizeof(scm_t_bits))
        return;
    const scm_t_bits *words = object->start;
    struct value value = {(scm_t_bits)words, words[0], object->size / sizeof *words, true};
    if (value.words >= MODULE_WORDS && value_is_struct(value))
        visit_struct(value);
    else if (value.tag == scm_tc7_hashtable && value.words == 4)
        visit_hash_table(value);
    else if (value.words >= STATE_WORDS && value.words < 2 * STATE_WORDS)
        visit_state(value);
}

/* The value in the word after `key`, if that is a fluid with a name. */
static void name_value(struct value object, size_t key)
{
    const struct note *fluid = find_note(found->fluids, value_word(object, key));
    if (fluid)
        rtprof_heap_name_slot(slot_of(object, key + 1), &fluid->holder);
}

static void name_local_value(struct value pair)
{
    name_value(pair, 0);
}

/* The cache has the latest values, and the tables those that it had no room for. */
static void name_values(struct value state)
{
    for (size_t key = STATE_CACHE; key < STATE_WORDS; key += 2)
        name_value(state, key);
    each_entry(value_field(state, STATE_LOCALS), name_local_value);
    struct value shared = value_field(value_field(value_field(state, STATE_VALUES), 1), 0);
    for (size_t bucket = 0; bucket < shared.words; bucket++) {
        struct value entry = value_field(shared, bucket);
        for (int i = 0; i < MAX_CHAIN && entry.words > ENTRY_VALUE;
             i++, entry = value_field(entry, ENTRY_NEXT))
            name_value(entry, ENTRY_KEY);
    }
}

void guile_describe_heap(void)
{
    found = rtprof_heap_scratch(sizeof *found);
    objects_remember_names();
    rtprof_heap_each(visit);
    for (const struct note *state = found->states; state; state = state->next)
        name_values(value_at(state->object, true));
}
