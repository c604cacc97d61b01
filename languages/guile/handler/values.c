#include "languages/guile/handler/values.h"

#include "languages/guile/handler/state.h"

enum {
    BUFFER_HEADER_WORDS = 2, /* a string buffer's tag and length, before its characters */
    STRING_WORDS = 4,        /* a tag, the buffer, and the start and length within that */
};

static bool copy_from(struct value value, void *to, uintptr_t from, size_t size)
{
    if (!value.is_own_thread)
        return rtprof_copy_memory(to, (const void *)from, size);
    memcpy(to, (const void *)from, size);
    return true;
}

void values_keep_copies(bool keeps)
{
    if (keeps)
        memset(guile.tables->copied_pages, 0, sizeof guile.tables->copied_pages);
    guile.tables->copying_thread = keeps ? pthread_self() : 0;
}

static scm_t_bits word_in_copy(uintptr_t address)
{
    uintptr_t page = address / GUILE_COPY_BYTES;
    size_t slot = page % GUILE_COPIES;
    scm_t_bits *copy = guile.tables->copies[slot];
    if (guile.tables->copied_pages[slot] != page) {
        bool ok =
            rtprof_copy_memory(copy, (const void *)(page * GUILE_COPY_BYTES), GUILE_COPY_BYTES);
        guile.tables->copied_pages[slot] = ok ? page : 0;
        if (!ok)
            return 0;
    }
    return copy[address % GUILE_COPY_BYTES / sizeof *copy];
}

scm_t_bits value_word(struct value value, size_t index)
{
    scm_t_bits word = 0;
    if (index < value.words && !value.is_own_thread &&
        guile.tables->copying_thread == pthread_self())
        return word_in_copy(value.bits + index * sizeof word);
    if (index < value.words)
        copy_from(value, &word, value.bits + index * sizeof word, sizeof word);
    return word;
}

static bool is_pointer(scm_t_bits bits)
{
    return bits && bits % sizeof bits == 0;
}

struct value value_at(scm_t_bits bits, bool is_own_thread)
{
    struct value value = {.bits = bits, .is_own_thread = is_own_thread};
    struct rtprof_object object;
    if (is_pointer(bits) && rtprof_object_find((const void *)bits, &object) &&
        object.start == (const void *)bits) {
        value.words = object.size / sizeof bits;
        value.tag = value_word(value, 0);
    }
    return value;
}

struct value value_anywhere(scm_t_bits bits, size_t words, bool is_own_thread)
{
    struct value value = value_at(bits, is_own_thread);
    if (!value.words && is_pointer(bits) &&
        can_read(&(struct page_check){0}, (const void *)bits, words * sizeof bits)) {
        value.words = words;
        value.tag = value_word(value, 0);
    }
    return value;
}

bool value_text(struct value value, char text[HOST_NAME_BYTES])
{
    value = value_anywhere(value.bits, STRING_WORDS, value.is_own_thread);
    bool is_string = value_is(value, scm_tc7_string);
    if (!is_string && !value_is(value, scm_tc7_symbol))
        return false;
    struct value buffer =
        value_anywhere(value_word(value, 1), BUFFER_HEADER_WORDS, value.is_own_thread);
    size_t start = is_string ? value_word(value, 2) : 0;
    size_t length = is_string ? value_word(value, 3) : value_word(buffer, 1);
    length = length < HOST_NAME_BYTES ? length : HOST_NAME_BYTES;
    size_t unit = buffer.tag & SCM_I_STRINGBUF_F_WIDE ? sizeof(uint32_t) : 1;
    uintptr_t from = buffer.bits + BUFFER_HEADER_WORDS * sizeof buffer.bits + start * unit;
    uint32_t characters[HOST_NAME_BYTES];
    if (!value_is(buffer, scm_tc7_stringbuf) ||
        !can_read(&(struct page_check){0}, (const void *)from, length * unit) ||
        !copy_from(buffer, characters, from, length * unit))
        return false;
    text_to_utf8(characters, length, unit > 1, text);
    return true;
}
