#include "languages/ecl/handler/bindings.h"

/* CLOS keeps the slots of its standard classes in these places, in subclasses too. */
enum {
    GENERIC_NAME = 0,
    GENERIC_METHODS = 7,
    METHOD_GENERIC = 0,
    METHOD_SPECIALIZERS = 2,
    METHOD_QUALIFIERS = 3,
    METHOD_FUNCTION = 4,
    SPECIALIZER_IS_EQL = 0,
    NAME_OF_CLASS = 3, /* an eql specializer has its object last */
};

static void visit(struct binding_search *search, struct binding binding)
{
    if (IS(&search->reader, binding.function, bclosure))
        binding.function = binding.function->bclosure.code;
    search->visit(search, &binding);
}

/* defmethod wraps the body in a closure of ECL's own, whose only variable is that body. */
static cl_object body_of(struct reader *reader, cl_object method)
{
    cl_object wrapper = slot_of(reader, method, METHOD_FUNCTION);
    return IS(reader, wrapper, cclosure) ? head_of(reader, wrapper->cclosure.env) : wrapper;
}

static void visit_function(struct binding_search *search, cl_object symbol, cl_object function)
{
    struct reader *reader = &search->reader;
    if (!function || ECL_IMMEDIATE(function))
        return;
    visit(search, (struct binding){function, symbol, ECL_NIL});
    EACH_PAIR(pair, reader, slot_of(reader, function, GENERIC_METHODS))
    {
        cl_object method = ECL_CONS_CAR(pair);
        if (slot_of(reader, method, METHOD_GENERIC) == function)
            visit(search, (struct binding){body_of(reader, method), symbol, method});
    }
}

static const struct ecl_hashtable_entry *entries_of(struct reader *reader, cl_object table,
                                                    size_t *count)
{
    bool is_table = has_type(reader, table, t_hashtable, sizeof table->hash);
    const struct ecl_hashtable_entry *entries = is_table ? table->hash.data : NULL;
    size_t size = is_table ? table->hash.size : 0;
    *count = size && may_read(reader, entries, size * sizeof *entries) ? size : 0;
    return entries;
}

/* With NULL, those of every symbol. Later releases keep them in the symbols. */
static void visit_setf_table(struct binding_search *search, cl_object symbol)
{
#ifdef HAVE_STRUCT_ECL_SYMBOL_SFDEF
    (void)search, (void)symbol;
#else
    size_t count;
    const struct ecl_hashtable_entry *entries =
        entries_of(&search->reader, ecl.core->setf_definitions, &count);
    for (size_t i = 0; i < count; i++)
        if (entries[i].key && (!symbol || entries[i].key == symbol))
            visit_function(search, entries[i].key, head_of(&search->reader, entries[i].value));
#endif
}

static void visit_symbol(struct binding_search *search, cl_object symbol)
{
    if (!IS(&search->reader, symbol, symbol))
        return;
    visit_function(search, symbol, symbol->symbol.gfdef);
#ifdef HAVE_STRUCT_ECL_SYMBOL_SFDEF
    visit_function(search, symbol, head_of(&search->reader, symbol->symbol.sfdef));
#endif
}

void bindings_of(struct binding_search *search, cl_object symbol)
{
    visit_symbol(search, symbol);
    visit_setf_table(search, symbol);
}

static void visit_table(struct binding_search *search, cl_object table)
{
    size_t count;
    const struct ecl_hashtable_entry *entries = entries_of(&search->reader, table, &count);
    for (size_t i = 0; i < count; i++)
        if (entries[i].key)
            visit_symbol(search, entries[i].value);
}

static bool is_package(struct reader *reader, cl_object object)
{
    return has_type(reader, object, t_package, sizeof object->pack);
}

void bindings_of_all(struct binding_search *search)
{
    EACH_PAIR(pair, &search->reader, ecl.core->packages)
    {
        cl_object package = ECL_CONS_CAR(pair);
        if (!is_package(&search->reader, package))
            continue;
        visit_table(search, package->pack.internal);
        visit_table(search, package->pack.external);
    }
    visit_setf_table(search, NULL);
}

uint64_t bindings_stamp(void)
{
    struct reader reader = {0};
    cl_object latest = head_of(&reader, ecl.system->libraries);
    /* A file has its temporary data until its last top-level form has run. */
    bool is_loading =
        has_type(&reader, latest, t_codeblock, sizeof latest->cblock) && latest->cblock.temp_data;
    uint64_t stamp = scramble((uintptr_t)ecl.system->libraries + is_loading);
    EACH_PAIR(pair, &reader, ecl.core->packages)
    {
        cl_object package = ECL_CONS_CAR(pair);
        if (!is_package(&reader, package))
            continue;
        cl_object table = package->pack.internal;
        if (has_type(&reader, table, t_hashtable, sizeof table->hash))
            stamp += table->hash.entries;
    }
    return stamp;
}

static void print_specializer(struct printed *out, struct reader *reader, cl_object specializer)
{
    bool is_eql = !Null(slot_of(reader, specializer, SPECIALIZER_IS_EQL));
    print_text(out, is_eql ? "(eql " : "");
    print_name(
        out, reader,
        slot_of(reader, specializer, is_eql ? specializer->instance.length - 1 : NAME_OF_CLASS));
    print_text(out, is_eql ? ")" : "");
}

void print_method(struct printed *out, struct reader *reader, cl_object method)
{
    const char *before = " (";
    print_name(out, reader, slot_of(reader, slot_of(reader, method, METHOD_GENERIC), GENERIC_NAME));
    EACH_PAIR(pair, reader, slot_of(reader, method, METHOD_QUALIFIERS))
    {
        print_text(out, " ");
        print_name(out, reader, ECL_CONS_CAR(pair));
    }
    EACH_PAIR(pair, reader, slot_of(reader, method, METHOD_SPECIALIZERS))
    {
        print_text(out, before);
        print_specializer(out, reader, ECL_CONS_CAR(pair));
        before = " ";
    }
    print_text(out, before[1] ? " ()" : ")");
    if (out->is_vague)
        print_identity(out, scramble((uintptr_t)method));
}
