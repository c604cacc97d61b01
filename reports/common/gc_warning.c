#include "reports/common/gc_warning.h"

#include <inttypes.h>
#include <string.h>

#include "base/common.h"
#include "base/text.h"

/* The format comes from a file, so printf never sees it. Returns what follows the conversion. */
static const char *convert(const char *conversion, uint64_t argument, struct phrase *out,
                           size_t *length)
{
    const char *type = conversion + strspn(conversion, "%0123456789lz");
    char *at = out->text + *length;
    size_t room = sizeof out->text - *length;
    if (*type == 'd')
        snprintf(at, room, "%" PRId64, (int64_t)argument);
    else if (*type == 'u')
        snprintf(at, room, "%" PRIu64, argument);
    else if (*type == 'p' || *type == 'x')
        snprintf(at, room, "%#" PRIx64, argument);
    else
        snprintf(at, room, "...");
    *length += strlen(at);
    return type + (*type && !(*type & 0x80));
}

struct phrase gc_warning_phrase(const struct gc_warning *warning)
{
    enum {
        LONGEST_PIECE = 24
    };
    static const char prefix[] = "GC Warning: ";
    struct phrase out = {""};
    size_t length = 0;
    const char *at = warning->format + (starts_with(warning->format, prefix) ? strlen(prefix) : 0);
    while (*at && length + LONGEST_PIECE < sizeof out.text) {
        size_t size = max_u64(utf8_length(at, strnlen(at, 4)), 1);
        if (*at == '%') {
            at = convert(at, warning->largest_argument, &out, &length);
            continue;
        }
        if (*at != ' ' || (at[1] && at[1] != ' ')) {
            memcpy(out.text + length, at, size);
            length += size;
        }
        at += size;
    }
    return out;
}
