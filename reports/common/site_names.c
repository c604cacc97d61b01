#include "reports/common/site_names.h"

#include <inttypes.h>

#include "analysis/model/sites.h"
#include "base/text.h"

void table_add_site(struct table *table, const struct profile *profile, uint32_t stack)
{
    struct site site = allocation_site(profile, stack);
    if (site.caller)
        table_add(table, "%s <- %s", function_name(profile, site.leaf->function),
                  function_name(profile, site.caller->function));
    else
        table_add(table, "%s", function_name(profile, site.leaf->function));
}

struct phrase position_phrase(const struct line *line)
{
    return phrase_of(*line->file && line->number ? "%s:%" PRIu32 : "%s", short_file_of(line),
                     line->number);
}

void table_add_site_position(struct table *table, const struct profile *profile, uint32_t stack)
{
    table_add(table, "%s", position_phrase(site_own_line(allocation_site(profile, stack))).text);
}

void json_site(struct json *json, const struct profile *profile, uint32_t stack)
{
    struct site site = allocation_site(profile, stack);
    const struct line *line = site_own_line(site);
    json_text(json, "name", function_name(profile, site.leaf->function));
    json_text(json, "caller", site.caller ? function_name(profile, site.caller->function) : NULL);
    json_text(json, "file", *line->file ? line->file : NULL);
    json_uint(json, "line", line->number);
}
