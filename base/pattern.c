#include "base/pattern.h"

#include <string.h>

bool pattern_compile(struct pattern *pattern, const char *text, struct error *error)
{
    pattern_free(pattern);
    if (text && strncmp(text, "re:", 3) == 0) {
        int status = regcomp(&pattern->regex, text + 3, REG_EXTENDED | REG_NOSUB);
        if (status != 0) {
            char reason[128];
            regerror(status, &pattern->regex, reason, sizeof reason);
            return FAIL(error, "bad regular expression '%s': %s; drop 're:' to match plain text",
                        text + 3, reason);
        }
        pattern->is_regex = true;
    }
    pattern->text = text;
    return true;
}

bool pattern_matches(const struct pattern *pattern, const char *subject)
{
    if (pattern->is_regex)
        return regexec(&pattern->regex, subject, 0, NULL, 0) == 0;
    return !pattern->text || strstr(subject, pattern->text);
}

void pattern_free(struct pattern *pattern)
{
    if (pattern->is_regex)
        regfree(&pattern->regex);
    *pattern = (struct pattern){0};
}
