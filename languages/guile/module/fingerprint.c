/* Guile's own `hash` looks at a few elements only, which would make unequal lists look equal. Here
 * a value is read whole, unless it is very large or circular: then its address is part of its hash,
 * and it matches only itself. */
#include "languages/guile/module/fingerprint.h"

#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>

enum {
    MAX_STEPS = 4096, /* for each slot; a step is one object, or this many bytes or characters: */
    BYTES_PER_STEP = 16,
    MAX_NESTING = 64,
};

struct reading {
    uint64_t hash;
    size_t steps_left;
    bool is_partial;
};

static void add_word(struct reading *reading, uint64_t word)
{
    reading->hash = mix_bits(reading->hash + word + 1);
}

static bool afford(struct reading *reading, size_t steps)
{
    reading->is_partial |= steps > reading->steps_left;
    reading->steps_left = excess(reading->steps_left, steps);
    return !reading->is_partial;
}

static void add_bytes(struct reading *reading, const void *bytes, size_t size)
{
    add_word(reading, size);
    if (afford(reading, size / BYTES_PER_STEP))
        reading->hash = rtprof_hash(reading->hash, bytes, size);
}

static void add_string(struct reading *reading, SCM string)
{
    size_t length = scm_c_string_length(string);
    add_word(reading, length);
    if (afford(reading, length / BYTES_PER_STEP))
        add_word(reading, scm_ihash(string, ULONG_MAX));
}

/* A bignum's layout is private, but its digits can be asked for bit by bit. */
static void add_bignum(struct reading *reading, SCM number)
{
    long length = scm_to_long(scm_integer_length(number));
    if (afford(reading, (size_t)length / BYTES_PER_STEP))
        for (long bit = 0; bit <= length; bit++)
            add_word(reading, SCM_UNPACK(scm_logbit_p(SCM_I_MAKINUM(bit), number)));
}

static void add_value(struct reading *reading, SCM value, int nesting);

static void add_number(struct reading *reading, SCM number, int nesting)
{
    add_word(reading, SCM_TYP16(number));
    if (SCM_REALP(number)) {
        add_bytes(reading, &SCM_REAL_VALUE(number), sizeof(double));
    } else if (SCM_COMPLEXP(number)) {
        add_bytes(reading, &SCM_COMPLEX_REAL(number), sizeof(double));
        add_bytes(reading, &SCM_COMPLEX_IMAG(number), sizeof(double));
    } else if (SCM_FRACTIONP(number)) {
        add_value(reading, SCM_FRACTION_NUMERATOR(number), nesting);
        add_value(reading, SCM_FRACTION_DENOMINATOR(number), nesting);
    } else {
        add_bignum(reading, number);
    }
}

/* The compiler may keep a raw number in a slot, so only the collector's objects are followed. The
 * rest are constants, for which the address does as well. */
static void add_slot(struct reading *reading, SCM slot, int nesting)
{
    if (SCM_HEAP_OBJECT_P(slot) && GC_base(SCM_UNPACK_POINTER(slot)) == SCM_UNPACK_POINTER(slot))
        add_value(reading, slot, nesting);
    else
        add_word(reading, SCM_UNPACK(slot));
}

static void add_record(struct reading *reading, SCM record, int nesting)
{
    add_word(reading, SCM_UNPACK(SCM_STRUCT_VTABLE(record)));
    for (size_t i = 0; i < (size_t)SCM_STRUCT_SIZE(record) && afford(reading, 1); i++)
        if (SCM_STRUCT_FIELD_IS_UNBOXED(record, i))
            add_word(reading, SCM_STRUCT_DATA_REF(record, i));
        else
            add_value(reading, SCM_STRUCT_SLOT_REF(record, i), nesting);
}

static void add_vector(struct reading *reading, SCM vector, int nesting)
{
    add_word(reading, SCM_SIMPLE_VECTOR_LENGTH(vector));
    for (size_t i = 0; i < SCM_SIMPLE_VECTOR_LENGTH(vector) && afford(reading, 1); i++)
        add_value(reading, SCM_SIMPLE_VECTOR_REF(vector, i), nesting);
}

static void add_closure(struct reading *reading, SCM closure, int nesting)
{
    add_word(reading, (uintptr_t)SCM_PROGRAM_CODE(closure));
    for (size_t i = 0; i < SCM_PROGRAM_NUM_FREE_VARIABLES(closure) && afford(reading, 1); i++)
        add_slot(reading, SCM_PROGRAM_FREE_VARIABLE_REF(closure, i), nesting);
}

static void add_object(struct reading *reading, SCM object, int nesting)
{
    add_word(reading, SCM_STRUCTP(object) ? scm_tc3_struct : SCM_TYP7(object));
    if (SCM_STRUCTP(object) && !SCM_STRUCT_VTABLE_FLAG_IS_SET(object, SCM_VTABLE_FLAG_VTABLE))
        add_record(reading, object, nesting);
    else if (scm_is_string(object))
        add_string(reading, object);
    else if (SCM_I_IS_VECTOR(object))
        add_vector(reading, object, nesting);
    else if (SCM_BYTEVECTOR_P(object))
        add_bytes(reading, SCM_BYTEVECTOR_CONTENTS(object), SCM_BYTEVECTOR_LENGTH(object));
    else if (SCM_NUMP(object))
        add_number(reading, object, nesting);
    else if (SCM_PROGRAM_P(object))
        add_closure(reading, object, nesting);
    else
        add_word(reading, SCM_UNPACK(object));
}

static void add_value(struct reading *reading, SCM value, int nesting)
{
    reading->is_partial |= nesting == MAX_NESTING;
    for (; afford(reading, 1); value = SCM_CDR(value)) {
        if (!SCM_UNPACK(value) || !SCM_HEAP_OBJECT_P(value)) {
            add_word(reading, SCM_UNPACK(value));
            return;
        }
        if (!scm_is_pair(value)) {
            add_object(reading, value, nesting + 1);
            return;
        }
        add_word(reading, scm_tc3_cons);
        add_value(reading, SCM_CAR(value), nesting + 1);
    }
}

uint64_t fingerprint(struct slots slots)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < slots.count; i++) {
        struct reading reading = {.hash = hash, .steps_left = MAX_STEPS};
        add_slot(&reading, slots.last[i], 0);
        add_word(&reading, reading.is_partial ? SCM_UNPACK(slots.last[i]) : 0);
        hash = reading.hash;
    }
    return hash;
}
