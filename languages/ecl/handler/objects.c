/* A cons has no header, and the storage of an array may begin with a fixnum that looks like any. So
 * a header is believed only if the object's size and kind go with it. */
#include "languages/ecl/handler/objects.h"

enum {
    GRANULE_BYTES = 16,
    REMEMBERED_CLASSES = 256,
    CLASS_NAME_SLOT = 3,
};

/* Only numbers, and arrays and bignums that have their data inside, are free of pointers. */
static const struct built_in {
    const char *name;
    size_t bytes;
    bool may_be_atomic;
} built_ins[t_end] = {
    [t_bignum] = {"bignum", sizeof(struct ecl_bignum), true},
    [t_ratio] = {"ratio", sizeof(struct ecl_ratio), false},
    [t_singlefloat] = {"single-float", sizeof(struct ecl_singlefloat), true},
    [t_doublefloat] = {"double-float", sizeof(struct ecl_doublefloat), true},
    [t_longfloat] = {"long-float", sizeof(struct ecl_long_float), true},
    [t_complex] = {"complex", sizeof(struct ecl_complex), false},
#ifdef ECL_COMPLEX_FLOAT
    [t_csfloat] = {"complex", sizeof(struct ecl_csfloat), true},
    [t_cdfloat] = {"complex", sizeof(struct ecl_cdfloat), true},
    [t_clfloat] = {"complex", sizeof(struct ecl_clfloat), true},
#endif
    [t_symbol] = {"symbol", sizeof(struct ecl_symbol), false},
    [t_package] = {"package", sizeof(struct ecl_package), false},
    [t_hashtable] = {"hash-table", sizeof(struct ecl_hashtable), false},
    [t_array] = {"array", sizeof(struct ecl_array), false},
    [t_vector] = {"vector", sizeof(struct ecl_vector), true},
#ifdef ECL_UNICODE
    [t_string] = {"string", sizeof(struct ecl_string), true},
#endif
    [t_base_string] = {"base-string", sizeof(struct ecl_base_string), true},
    [t_bitvector] = {"bit-vector", sizeof(struct ecl_vector), true},
    [t_stream] = {"stream", sizeof(struct ecl_stream), false},
    [t_readtable] = {"readtable", sizeof(struct ecl_readtable), false},
    [t_pathname] = {"pathname", sizeof(struct ecl_pathname), false},
    [t_bytecodes] = {"function", sizeof(struct ecl_bytecodes), false},
    [t_bclosure] = {"closure", sizeof(struct ecl_bclosure), false},
    [t_cfun] = {"function", sizeof(struct ecl_cfun), false},
    [t_cfunfixed] = {"function", sizeof(struct ecl_cfunfixed), false},
    [t_cclosure] = {"closure", sizeof(struct ecl_cclosure), false},
    [t_instance] = {"instance", sizeof(struct ecl_instance), false},
#ifdef ECL_THREADS
    [t_process] = {"process", sizeof(struct ecl_process), false},
    [t_lock] = {"lock", sizeof(struct ecl_lock), false},
    [t_mailbox] = {"mailbox", sizeof(struct ecl_mailbox), false},
#endif
    [t_codeblock] = {"code-block", sizeof(struct ecl_codeblock), false},
    [t_foreign] = {"foreign-data", sizeof(struct ecl_foreign), false},
    [t_weak_pointer] = {"weak-pointer", sizeof(struct ecl_weak_pointer), true},
};

static struct remembered_class {
    cl_object class;
    const char *name;
} * remembered;

void objects_remember_classes(void)
{
    static struct remembered_class classes[REMEMBERED_CLASSES];
    remembered = classes;
}

static bool is_vector(cl_type type)
{
    return type >= t_vector && type <= t_bitvector;
}

static bool has_data_inside(const struct rtprof_object *object, cl_type type)
{
    cl_object self = (cl_object)object->start;
    const void *data = type == t_bignum  ? (const void *)ECL_BIGNUM_LIMBS(self)
                       : is_vector(type) ? (const void *)self->vector.self.t
                                         : NULL;
    return (uintptr_t)data - (uintptr_t)self <= object->size;
}

static bool is_aligned(const void *pointer)
{
    return (uintptr_t)pointer % sizeof pointer == 0;
}

cl_type object_header_type(const struct rtprof_object *object)
{
    cl_object self = (cl_object)object->start;
    cl_type type = self->d.t > t_fixnum && self->d.t < t_end ? (cl_type)self->d.t : t_start;
    const struct built_in *built_in = &built_ins[type];
    if (!built_in->name || object->size < built_in->bytes)
        return t_start;
    /* Larger sizes are rounded by more than a granule. */
    bool fits = object->size < built_in->bytes + GRANULE_BYTES + built_in->bytes / 4;
    if (object->kind == RTPROF_KIND_ATOMIC)
        return built_in->may_be_atomic &&
                       (type == t_bignum || is_vector(type) ? has_data_inside(object, type) : fits)
                   ? type
                   : t_start;
    /* An object with pointers is cleared, so the rest of its header's word is zero. */
    if (!fits || *(const uint64_t *)self >> 32 || object->size == GRANULE_BYTES)
        return t_start;
    if (is_vector(type) && (self->vector.fillp > self->vector.dim || !self->vector.self.t))
        return t_start;
    if (type == t_instance &&
        !(is_aligned(self->instance.clas) && is_aligned(self->instance.slots)))
        return t_start;
    return type != t_hashtable ||
                   (is_aligned(self->hash.data) && self->hash.entries <= self->hash.size)
               ? type
               : t_start;
}

static __attribute__((noinline)) const char *read_class_name(cl_object class)
{
    struct reader reader = {0};
    char name[HOST_NAME_BYTES];
    if (!IS(&reader, class, instance))
        return NULL;
    return class->instance.length > CLASS_NAME_SLOT &&
                   may_read(&reader, &ECL_CLASS_NAME(class), sizeof(cl_object)) &&
                   read_symbol(&reader, ECL_CLASS_NAME(class), name)
               ? rtprof_keep_text(name)
               : built_ins[t_instance].name;
}

static const char *class_name(cl_object class)
{
    if (!remembered)
        return read_class_name(class);
    struct remembered_class *known = &remembered[scramble((uintptr_t) class) % REMEMBERED_CLASSES];
    if (known->class != class)
        *known = (struct remembered_class){class, read_class_name(class)};
    return known->name;
}

const char *ecl_object_type(const void *object, size_t size)
{
    struct rtprof_object found;
    (void)size;
    if (!rtprof_object_find(object, &found))
        return NULL;
    if (found.size == sizeof(struct ecl_cons) && found.kind == RTPROF_KIND_NORMAL)
        return "cons";
    cl_type type = object_header_type(&found);
    if (type == t_instance)
        return class_name(ECL_CLASS_OF((cl_object)object));
    return built_ins[type].name;
}
