#include "languages/nix/handler/memory.h"

#include "base/common.h"

bool peek(struct reader *reader, void *to, uintptr_t from, size_t size)
{
    struct rtprof_walk walk = {.is_own_thread = !reader->is_on_other_thread};
    return read_from_thread(&walk, &reader->check, to, (const void *)from, size);
}

uintptr_t peek_word(struct reader *reader, uintptr_t from)
{
    uintptr_t word;
    return peek(reader, &word, from, sizeof word) ? word : 0;
}

bool peek_text(struct reader *reader, uintptr_t from, char *text, size_t capacity)
{
    const size_t piece = 64; /* which never crosses a page */
    for (size_t used = 0, size; used + 1 < capacity; used += size) {
        size = min_u64(piece - (from + used) % piece, capacity - 1 - used);
        if (!peek(reader, text + used, from + used, size)) {
            *text = '\0';
            return false;
        }
        if (memchr(text + used, '\0', size))
            return true;
    }
    text[capacity - 1] = '\0';
    return true;
}

bool peek_string(struct reader *reader, uintptr_t from, char *text, size_t capacity)
{
    struct cxx_string string;
    if (peek(reader, &string, from, sizeof string) &&
        peek_text(reader, string.text, text, capacity) &&
        strlen(text) == min_u64(string.length, capacity - 1))
        return true;
    *text = '\0';
    return false;
}
