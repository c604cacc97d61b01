#include "languages/ecl/handler/holders.h"

#include "languages/ecl/handler/objects.h"

struct note {
    struct note *next;
    cl_object object;
};

/* Not in static data, which the collector scans. */
static struct findings {
    struct note *threads;
    struct note *bound; /* symbols that may have a value in each thread */
    struct reader reader;
} * found;

#ifdef ECL_THREADS
static void add_note(struct note **list, cl_object object)
{
    struct note *note = rtprof_heap_scratch(sizeof *note);
    *note = (struct note){*list, object};
    *list = note;
}
#endif

static const char *kind_of(cl_object symbol)
{
    if (symbol->symbol.stype & ecl_stp_constant)
        return "constant";
    return symbol->symbol.stype & ecl_stp_special ? "special variable" : "variable";
}

static void name_slot(const cl_object *slot, const char *kind, cl_object symbol)
{
    struct rtprof_object value;
    char name[HOST_NAME_BYTES];
    if (*slot != symbol && rtprof_object_find(*slot, &value) &&
        read_symbol(&found->reader, symbol, name))
        rtprof_heap_name_slot(slot, &(struct rtprof_holder){kind, name, symbol});
}

/* Other functions hold only their code, which would make a root of every symbol. */
static bool is_closure(cl_object function)
{
    struct rtprof_object object;
    cl_type type = rtprof_object_find(function, &object) ? object_header_type(&object) : t_start;
    return type == t_bclosure || type == t_cclosure;
}

static void visit_symbol(cl_object symbol)
{
    name_slot(&symbol->symbol.value, kind_of(symbol), symbol);
    if (is_closure(symbol->symbol.gfdef))
        name_slot(&symbol->symbol.gfdef, "function", symbol);
#ifdef ECL_THREADS
    if (symbol->symbol.binding != ECL_MISSING_SPECIAL_BINDING)
        add_note(&found->bound, symbol);
#endif
}

/* Its first element may look like a header, and two of them like a cons. */
static void name_storage(const struct rtprof_object *owner, const void *storage)
{
    if ((uintptr_t)storage - (uintptr_t)owner->start > owner->size)
        rtprof_heap_set_type(storage, NULL);
}

static void visit(const struct rtprof_object *object)
{
    cl_object self = (cl_object)object->start;
    if (object->kind == RTPROF_KIND_ATOMIC || object->size == sizeof(struct ecl_cons))
        return;
    cl_type type = object_header_type(object);
    if (type == t_symbol)
        visit_symbol(self);
    else if (type == t_instance)
        name_storage(object, self->instance.slots);
    else if (type == t_hashtable)
        name_storage(object, self->hash.data);
    else if (type >= t_array && type <= t_bitvector)
        name_storage(object, self->vector.self.t);
#ifdef ECL_THREADS
    else if (type == t_process)
        add_note(&found->threads, self);
#endif
}

#ifdef ECL_THREADS
static void name_bindings(cl_env_ptr thread)
{
    if (!may_read(&found->reader, thread, sizeof *thread))
        return;
#if ECL_VERSION_NUMBER > 240510
    const cl_object *values = thread->bds_stack.tl_bindings;
    size_t count = thread->bds_stack.tl_bindings_size;
#else
    const cl_object *values = thread->thread_local_bindings;
    size_t count = thread->thread_local_bindings_size;
#endif
    for (const struct note *symbol = found->bound; symbol; symbol = symbol->next) {
        size_t index = symbol->object->symbol.binding;
        if (index < count && may_read(&found->reader, &values[index], sizeof(cl_object)))
            name_slot(&values[index], "special variable", symbol->object);
    }
}
#endif

void ecl_describe_heap(void)
{
    found = rtprof_heap_scratch(sizeof *found);
    objects_remember_classes();
    for (size_t i = 0; ecl.symbols && ecl.symbol_count && i < *ecl.symbol_count; i++)
        visit_symbol((cl_object)&ecl.symbols[i]);
    rtprof_heap_each(visit);
#ifdef ECL_THREADS
    for (const struct note *thread = found->threads; thread; thread = thread->next)
        name_bindings(thread->object->process.env);
#endif
    found = NULL;
}
