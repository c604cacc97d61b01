/* A module's table maps each symbol to its variable. A fluid's values lie in the threads' dynamic
 * states, and go by the variable that holds the fluid or its parameter. */
#include "languages/guile/handler/holders.h"

#include "languages/guile/handler/objects.h"

enum {
    MAX_FLUIDS = 8192,
    MAX_STATES = 16384,
    VALUE_SLOTS = 1 << 14,
    MAX_PROBES = 8,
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
 * value stays with the thread or the closure that has it. */
static struct findings {
    struct rtprof_holder fluids[MAX_FLUIDS]; /* each with the fluid as its identity */
    size_t fluid_count;
    scm_t_bits states[MAX_STATES];
    size_t state_count;
    scm_t_bits bindings[VALUE_SLOTS]; /* by the hash of their values */
} * found;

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

static scm_t_bits value_of(struct value binding)
{
    return value_word(pair_rest(binding), 1);
}

/* The place of the binding that has this value, or else a free one; NULL when there is none. */
static scm_t_bits *place_for(scm_t_bits value)
{
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        scm_t_bits *place = &found->bindings[(scramble(value) + probe) % VALUE_SLOTS];
        if (!*place || value_of(value_at(*place, true)) == value)
            return place;
    }
    return NULL;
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
    scm_t_bits *place = place_for(value.bits);
    if (place && !*place)
        *place = binding.bits;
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
        const scm_t_bits *place = place_for(value_word(closure, i));
        if (place && *place)
            name_slot(slot_of(closure, i), value_at(*place, true), name);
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
    struct findings findings = {0};
    found = &findings;
    objects_remember_names();
    rtprof_heap_each(visit);
    for (size_t i = 0; i < findings.state_count; i++)
        name_values(value_at(findings.states[i], true));
    found = NULL;
}
