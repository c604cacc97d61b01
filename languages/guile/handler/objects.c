#include "languages/guile/handler/objects.h"

#include <libguile.h>

#include "languages/host.h"

enum {
    PAIR_BYTES = 2 * sizeof(scm_t_bits),
    TYPE_MASK = 0x7f,
    /* A string buffer is a tag and a length, and then its characters. */
    BUFFER_HEADER_WORDS = 2,
};

static const char *number_type(scm_t_bits tag)
{
    switch (tag & 0xffff) {
    case scm_tc16_big:
        return "bignum";
    case scm_tc16_real:
        return "flonum";
    default:
        return "number";
    }
}

/* A pair has no tag: it is two words, of which the first is a value. */
const char *guile_object_type(const void *object, size_t size)
{
    static const char *const by_tag[0x80] = {[scm_tc7_symbol] = "symbol",
                                             [scm_tc7_variable] = "variable",
                                             [scm_tc7_vector] = "vector",
                                             [scm_tc7_wvect] = "vector",
                                             [scm_tc7_string] = "string",
                                             [scm_tc7_stringbuf] = "string",
                                             [scm_tc7_hashtable] = "hash-table",
                                             [scm_tc7_weak_table] = "hash-table",
                                             [scm_tc7_pointer] = "pointer",
                                             [scm_tc7_fluid] = "fluid",
                                             [scm_tc7_keyword] = "keyword",
                                             [scm_tc7_atomic_box] = "atomic-box",
                                             [scm_tc7_syntax] = "syntax",
#ifdef scm_tc7_values
                                             [scm_tc7_values] = "values",
#endif
                                             [scm_tc7_program] = "procedure",
                                             [scm_tc7_vm_cont] = "continuation",
                                             [scm_tc7_bytevector] = "bytevector",
                                             [scm_tc7_array] = "array",
                                             [scm_tc7_bitvector] = "bitvector",
                                             [scm_tc7_smob] = "smob",
                                             [scm_tc7_port] = "port"};
    scm_t_bits tag = *(const scm_t_bits *)object;
    if (!(tag & 1))
        return tag && size == 2 * sizeof(SCM) ? "pair" : "other";
    if ((tag & 7) == scm_tc3_struct)
        return "record";
    if ((tag & 0x7f) == scm_tc7_number)
        return number_type(tag);
    return by_tag[tag & 0x7f] ? by_tag[tag & 0x7f] : "other";
}

/* The two words at `value` if it is a heap object of that type, or NULL. */
static const scm_t_bits *cell_of_type(scm_t_bits value, scm_t_bits type)
{
    static struct page_check check;
    const scm_t_bits *cell = (const scm_t_bits *)value;
    return value % sizeof value == 0 && can_read(&check, cell, PAIR_BYTES) &&
                   (cell[0] & TYPE_MASK) == type
               ? cell
               : NULL;
}

static bool read_symbol(const scm_t_bits *symbol, char text[HOST_NAME_BYTES])
{
    const scm_t_bits *buffer = cell_of_type(symbol[1], scm_tc7_stringbuf);
    if (!buffer || !buffer[1])
        return false;
    size_t length = buffer[1] < HOST_NAME_BYTES ? buffer[1] : HOST_NAME_BYTES;
    bool is_wide = buffer[0] & SCM_I_STRINGBUF_F_WIDE;
    const void *characters = buffer + BUFFER_HEADER_WORDS;
    if (!can_read(&(struct page_check){0}, characters, length * (is_wide ? sizeof(uint32_t) : 1)))
        return false;
    text_to_utf8(characters, length, is_wide, text);
    return true;
}

/* A module's obarray maps each symbol to its variable through a pair, and that shape is all that is
 * looked for. Any object may look like anything, so every pointer is checked before it is followed.
 */
bool guile_name_object(const void *object, size_t size, char *name, size_t capacity,
                       const void **named)
{
    const scm_t_bits *pair = object;
    /* Most pairs hold an immediate, which costs no system call to rule out. */
    if (size != PAIR_BYTES || (pair[0] | pair[1]) % sizeof *pair != 0)
        return false;
    const scm_t_bits *variable = cell_of_type(pair[1], scm_tc7_variable);
    const scm_t_bits *symbol = variable ? cell_of_type(pair[0], scm_tc7_symbol) : NULL;
    char text[HOST_NAME_BYTES];
    if (!symbol || !read_symbol(symbol, text))
        return false;
    size_t length = strnlen(text, capacity - 1);
    memcpy(name, text, length);
    name[length] = '\0';
    *named = variable;
    return true;
}
