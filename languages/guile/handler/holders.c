/* A module's table maps each symbol to its variable. A fluid's values lie in the threads' dynamic states, and go by the variable that holds the
 * fluid or its parameter. */
#include "languages/guile/handler/holders.h"

#include "languages/guile/handler/objects.h"

enum {
    MAX_FLUIDS = 8192,
    MAX_STATES = 16384,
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

/* It lies on the stack, because the collector scans static data. Beyond these limits a
 * fluid's values stay with the thread. */
static struct findings {
    struct rtprof_holder fluids[MAX_FLUIDS]; /* each with the fluid as its identity */
    size_t fluid_count;
    scm_t_bits states[MAX_STATES];
    size_t state_count;
} *found;

static const scm_t_bits *slot_of(struct value value, size_t index)
{
    return index < value.words ? (const scm_t_bits *)value.bits + index : NULL;
}

static void note_fluid(struct value fluid, const char *kind, const char *name)
{
    struct rtprof_holder holder = {kind, rtprof_keep_text(name), (const void *)fluid.bits};
    rtprof_heap_name_slot(slot_of(fluid, 1), &holder);
    if (found->fluid_count < MAX_FLUIDS)
        found->fluids[found->fluid_count++] = holder;
}

static void name_variable(struct value pair)
{
    struct value variable = pair_rest(pair);
    if (!value_is(variable, scm_tc7_variable))
        return;
    struct value symbol = pair_first(pair), value = value_field(variable, 1);
    char name[HOST_NAME_BYTES];
    if (!value.words || !value_is(symbol, scm_tc7_symbol) || !value_text(symbol, name))
        return;
    rtprof_heap_name_slot(slot_of(variable, 1),
                          &(struct rtprof_holder){"variable", name, (const void *)variable.bits});
    if (value_is(value, scm_tc7_fluid))
        note_fluid(value, "fluid", name);
    else if (parameter_fluid(value).words)
        note_fluid(parameter_fluid(value), "parameter", name);
}

static void each_entry(struct value table, void (*visit_entry)(struct value pair))
{
    struct value buckets = value_field(table, 1);
    for (size_t bucket = 1; value_is(table, scm_tc7_hashtable) && bucket < buckets.words; bucket++) {
        struct value rest = value_field(buckets, bucket);
        for (int i = 0; i < MAX_CHAIN && value_is_pair(rest); i++, rest = pair_rest(rest))
            visit_entry(pair_first(rest));
    }
}

static void visit_struct(struct value value)
{
    const char *type = guile_object_type((const void *)value.bits, value.words * sizeof value.bits);
    if (type && strcmp(type, "module") == 0)
        each_entry(struct_field(value, 0), name_variable);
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
    if (found->state_count < MAX_STATES)
        found->states[found->state_count++] = state.bits;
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
    const void *fluid = (const void *)value_word(object, key);
    for (size_t i = 0; fluid && i < found->fluid_count; i++) {
        if (found->fluids[i].identity == fluid) {
            rtprof_heap_name_slot(slot_of(object, key + 1), &found->fluids[i]);
            return;
        }
    }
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
    struct findings findings;
    findings.fluid_count = findings.state_count = 0;
    found = &findings;
    objects_remember_names();
    rtprof_heap_each(visit);
    for (size_t i = 0; i < findings.state_count; i++)
        name_values(value_at(findings.states[i], true));
    found = NULL;
}
