#include "languages/ecl/handler/holders.h"

#include "languages/ecl/handler/objects.h"

enum {
    MAX_THREADS = 8192,
    MAX_BINDINGS = 16384,
};

/* Beyond these limits a thread's own values stay with the thread. */
static struct findings {
    cl_env_ptr threads[MAX_THREADS];
    size_t thread_count;
    cl_object bound[MAX_BINDINGS]; /* by the index of their values in a thread */
    struct reader reader;
} * found;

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
    if (symbol->symbol.binding < MAX_BINDINGS)
        found->bound[symbol->symbol.binding] = symbol;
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
    else if (type == t_process && found->thread_count < MAX_THREADS)
        found->threads[found->thread_count++] = self->process.env;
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
    for (size_t i = 0; i < count && i < MAX_BINDINGS; i++)
        if (found->bound[i] && may_read(&found->reader, &values[i], sizeof(cl_object)))
            name_slot(&values[i], "special variable", found->bound[i]);
}
#endif

void ecl_describe_heap(void)
{
    struct findings findings = {0};
    found = &findings;
    objects_remember_classes();
    for (size_t i = 0; ecl.symbols && ecl.symbol_count && i < *ecl.symbol_count; i++)
        visit_symbol((cl_object)&ecl.symbols[i]);
    rtprof_heap_each(visit);
#ifdef ECL_THREADS
    for (size_t i = 0; i < findings.thread_count; i++)
        name_bindings(findings.threads[i]);
#endif
    found = NULL;
}
