#include "tools/report/site_names.h"

#include <inttypes.h>

#include "analysis/sites.h"
#include "base/text.h"

static const char *name_of(const struct profile *profile, const struct line *line)
{
    return profile->functions.items[line->function].name;
}

static const struct line *position_of(struct site site)
{
    return site.caller ? site.caller : site.leaf;
}

void table_add_site(struct table *table, const struct profile *profile, uint32_t stack)
{
    struct site site = allocation_site(profile, stack);
    if (site.caller)
        table_add(table, "%s <- %s", name_of(profile, site.leaf), name_of(profile, site.caller));
    else
        table_add(table, "%s", name_of(profile, site.leaf));
}

struct position_text position_text(const struct line *line)
{
    struct position_text position;
    snprintf(position.text, sizeof position.text,
             *line->file && line->number ? "%s:%" PRIu32 : "%s", path_basename(line->file),
             line->number);
    return position;
}

void table_add_site_position(struct table *table, const struct profile *profile, uint32_t stack)
{
    table_add(table, "%s", position_text(position_of(allocation_site(profile, stack))).text);
}

void json_site(struct json *json, const struct profile *profile, uint32_t stack)
{
    struct site site = allocation_site(profile, stack);
    const struct line *line = position_of(site);
    json_text(json, "name", name_of(profile, site.leaf));
    json_text(json, "caller", site.caller ? name_of(profile, site.caller) : NULL);
    json_text(json, "file", *line->file ? line->file : NULL);
    json_uint(json, "line", line->number);
}
