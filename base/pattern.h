/* A user's PATTERN: a substring, or an extended regular expression after "re:". */
#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H

#include <regex.h>

#include "base/error.h"

/* A zeroed pattern is unset, and matches everything. */
struct pattern {
    const char *text; /* borrowed */
    bool is_regex;
    regex_t regex;
};

/* Replaces what `pattern` held. NULL text leaves it unset. */
bool pattern_compile(struct pattern *pattern, const char *text, struct error *error);
bool pattern_matches(const struct pattern *pattern, const char *subject);
void pattern_free(struct pattern *pattern);

#endif
