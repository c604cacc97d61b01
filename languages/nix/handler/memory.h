/* Reading Nix's structures, which may be half written, gone, or not laid out as we think. */
#ifndef LANGUAGES_NIX_HANDLER_MEMORY_H
#define LANGUAGES_NIX_HANDLER_MEMORY_H

#include "languages/host.h"

/* A zeroed one serves the evaluator's own thread. */
struct reader {
    bool is_on_other_thread;
    struct page_check check;
};

/* std::string, and the header or a node of std::map, as libstdc++ has them. */
struct cxx_string {
    uintptr_t text;
    size_t length;
};

struct cxx_tree {
    uint32_t colour;
    uintptr_t parent, left, right; /* in a header: the root, the first and the last */
};

bool peek(struct reader *reader, void *to, uintptr_t from, size_t size);
/* 0 when it cannot be read. */
uintptr_t peek_word(struct reader *reader, uintptr_t from);
/* Both cut what does not fit, and leave "" when they fail. */
bool peek_text(struct reader *reader, uintptr_t from, char *text, size_t capacity);
bool peek_string(struct reader *reader, uintptr_t from, char *text, size_t capacity);

/* For memory that is known to be there. */
static inline uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

#endif
