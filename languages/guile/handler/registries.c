#include "languages/guile/handler/registries.h"

#include "languages/guile/handler/state.h"

enum {
    MAX_CHAIN = 64,
    MAX_FREE_VARIABLES = 8, /* of resolve-module */
    ENTRIES_TO_JUDGE_BY = 1024,
};

/* Words of a weak table and of its entries, which no header describes. */
enum {
    WEAK_BUCKETS = 0,
    WEAK_BUCKET_COUNT = 2 + sizeof(pthread_mutex_t) / sizeof(scm_t_bits),
    WEAK_NEXT = 1,
    WEAK_KEY,
    WEAK_VALUE,
};

/* Both last as long as the process. */
static scm_t_bits root_module, properties;

struct entries table_entries(struct value table)
{
    struct value buckets = value_field(table, 1);
    bool is_table = value_is(table, scm_tc7_hashtable) && value_is(buckets, scm_tc7_vector);
    size_t count = is_table ? buckets.tag >> 8 : 0;
    return (struct entries){.buckets = buckets, .bucket_count = count < buckets.words ? count : 0};
}

bool table_next(struct entries *entries, struct value *entry)
{
    while (!value_is_pair(entries->chain) || entries->chain_length++ == MAX_CHAIN) {
        if (entries->next_bucket == entries->bucket_count)
            return false;
        entries->chain = value_field(entries->buckets, ++entries->next_bucket);
        entries->chain_length = 0;
    }
    *entry = pair_first(entries->chain);
    entries->chain = pair_rest(entries->chain);
    return true;
}

static bool is_symbol_named(struct value symbol, const char *name)
{
    char text[HOST_NAME_BYTES];
    if (!value_is(symbol, scm_tc7_symbol))
        return false;
    struct value buffer = value_field(symbol, 1);
    return (!buffer.words || value_word(buffer, 1) == strlen(name)) && value_text(symbol, text) &&
           strcmp(text, name) == 0;
}

struct value table_find(struct value table, const char *name)
{
    struct value entry;
    for (struct entries entries = table_entries(table); table_next(&entries, &entry);)
        if (is_symbol_named(pair_first(entry), name))
            return pair_rest(entry);
    return (struct value){0};
}

bool value_is_module(struct value value)
{
    return value.tag && value.tag == *guile.module_tag;
}

/* libguile keeps the variable of resolve-module, which closes over the module named (). */
static scm_t_bits root_behind(struct value variable)
{
    struct value procedure = value_field(variable, 1);
    if (!value_is(variable, scm_tc7_variable) || !value_is(procedure, scm_tc7_program))
        return 0;
    for (size_t i = 0; i < free_variable_count(procedure) && i < MAX_FREE_VARIABLES; i++) {
        struct value module = free_variable(procedure, i);
        if (value_is_module(module) &&
            struct_field(module, MODULE_NAME).bits == SCM_UNPACK(SCM_EOL))
            return module.bits;
    }
    return 0;
}

struct weak_table {
    struct value buckets;
    size_t bucket_count;
};

static struct weak_table weak_table_of(struct value table)
{
    struct value data = value_field(table, 1), buckets = value_field(data, WEAK_BUCKETS);
    size_t count = value_is(table, scm_tc7_weak_table) ? value_word(data, WEAK_BUCKET_COUNT) : 0;
    return (struct weak_table){buckets, count <= buckets.words ? count : 0};
}

/* Procedures' properties are a flag, and then an alist by symbols. */
static scm_t_bits as_properties(struct value table)
{
    struct weak_table weak = weak_table_of(table);
    for (size_t i = 0; i < weak.bucket_count && i < ENTRIES_TO_JUDGE_BY; i++) {
        struct value entry = value_field(weak.buckets, i), value = value_field(entry, WEAK_VALUE);
        if (value.tag == SCM_UNPACK(SCM_BOOL_F) &&
            value_is(pair_first(pair_first(pair_rest(value))), scm_tc7_symbol))
            return table.bits;
    }
    return 0;
}

struct value module_tree(bool is_own_thread)
{
    const scm_t_bits *word = (const scm_t_bits *)(guile.library_data.start & -sizeof *word);
    const scm_t_bits *end = (const scm_t_bits *)guile.library_data.end;
    for (; *guile.module_tag && !(root_module && properties) && word + 1 <= end; word++) {
        struct value value = value_at(range_holds(guile.library, *word) ? 0 : *word, is_own_thread);
        if (value.words && !root_module)
            root_module = root_behind(value);
        if (value.words && !properties)
            properties = as_properties(value);
    }
    return value_at(root_module, is_own_thread);
}

static struct value name_among(struct value alist)
{
    for (size_t i = 0; i < MAX_CHAIN && alist.words; i++, alist = pair_rest(alist))
        if (is_symbol_named(pair_first(pair_first(alist)), "name"))
            return pair_rest(pair_first(alist));
    return (struct value){0};
}

struct value procedure_name(struct value procedure)
{
    struct weak_table table = weak_table_of(value_at(properties, procedure.is_own_thread));
    if (!table.bucket_count)
        return (struct value){0};
    size_t bucket = guile.hash_address(SCM_PACK(procedure.bits), -1UL) % table.bucket_count;
    struct value entry = value_field(table.buckets, bucket);
    for (size_t i = 0; i < MAX_CHAIN && entry.words; i++, entry = value_field(entry, WEAK_NEXT))
        if (value_word(entry, WEAK_KEY) == procedure.bits)
            return name_among(pair_rest(value_field(entry, WEAK_VALUE)));
    return (struct value){0};
}

void each_procedure_with_properties(bool is_own_thread, void (*visit)(struct value procedure))
{
    struct weak_table table = weak_table_of(value_at(properties, is_own_thread));
    for (size_t bucket = 0; bucket < table.bucket_count; bucket++) {
        struct value entry = value_field(table.buckets, bucket);
        for (size_t i = 0; i < MAX_CHAIN && entry.words; i++, entry = value_field(entry, WEAK_NEXT))
            visit(value_field(entry, WEAK_KEY));
    }
}
