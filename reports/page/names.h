/* The text that the page's tables refer to by number. Only what they use is written. */
#ifndef REPORTS_PAGE_NAMES_H
#define REPORTS_PAGE_NAMES_H

#include "analysis/model/profile.h"
#include "base/json.h"

struct page_file {
    const char *path, *shown;
};

/* Number 0 of each kind stands for none, and is not in its list. */
struct page_names {
    const struct profile *profile;
    ARRAY(uint32_t) functions;
    ARRAY(struct page_file) files;
    ARRAY(const char *) types;
    struct map function_numbers, file_numbers, type_numbers;
    bool failed; /* memory ran out */
};

uint32_t page_function_number(struct page_names *names, uint32_t function);
uint32_t page_file_number(struct page_names *names, const struct line *line);
/* For a sample of the collector's objects. */
uint32_t page_type_number(struct page_names *names, uint32_t stack, uint32_t context);

/* False when memory ran out, now or earlier. */
bool page_names_write(struct page_names *names, struct json *json);
void page_names_free(struct page_names *names);

#endif
