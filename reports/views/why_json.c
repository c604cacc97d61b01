#include "reports/views/why_json.h"

#include "analysis/heap/holdings.h"
#include "reports/views/why_growth.h"
#include "reports/views/why_heading.h"
#include "reports/views/why_members.h"
#include "reports/views/why_query.h"
#include "reports/views/why_words.h"

enum {
    USUAL_ROWS = 20
};

static bool write_retainers(const struct report *report, const char *key, const retainer_list *list,
                            struct json *json)
{
    const struct heap *heap = profile_heap(report->profile);
    json_open_array(json, key);
    ARRAY_EACH(retainer, list) {
        struct retention_path path, typical;
        if (!retention_path_to(heap, retainer->node, &path) ||
            !typical_path(heap, &retainer->contents, &typical))
            return FAIL_NO_MEMORY(report->error);
        json_open_object(json, NULL);
        json_text(json, "text", retainer_phrase(heap, retainer, &path).text);
        if (path.hop_count)
            json_uint(json, "address", heap_object_address(heap, retainer->node));
        json_uint(json, "retained_bytes", retainer->bytes);
        json_uint(json, "retained_objects", retainer->contents.objects);
        json_bool(json, "shared", retainer->is_shared);
        json_path(json, heap, why_style(report), &path);
        json_text(json, "typical_path", path_phrase(heap, &typical).text);
        json_contents(json, heap, &retainer->contents);
        json_close_object(json);
    }
    json_close_array(json);
    return true;
}

static bool write_overview(const struct report *report, struct json *json)
{
    struct retainers retainers;
    bool ok = (retainers_find(profile_heap(report->profile), why_style(report),
                              report_rows(report, USUAL_ROWS), &retainers) ||
               FAIL_NO_MEMORY(report->error)) &&
              write_retainers(report, "holders", &retainers.holders, json) &&
              write_retainers(report, "dominators", &retainers.dominators, json);
    json_uint(json, "other_root_bytes", retainers.other_root_bytes);
    json_uint(json, "other_shared_bytes", retainers.other_shared_bytes);
    json_uint(json, "unreached_bytes", retainers.unreached.bytes);
    retainers_free(&retainers);
    return ok;
}

static bool write_holding(const struct report *report, const struct holding *holding,
                          struct json *json)
{
    const struct heap *heap = profile_heap(report->profile);
    struct retention_path path;
    if (holding->root && !typical_path(heap, &holding->contents, &path))
        return false;
    json_open_object(json, NULL);
    json_text(json, "text", root_phrase(heap, holding->root).text);
    json_uint(json, "live_bytes", holding->contents.bytes);
    json_uint(json, "live_objects", holding->contents.objects);
    if (holding->root)
        json_path(json, heap, why_style(report), &path);
    else
        json_root(json, heap, NULL);
    json_contents(json, heap, &holding->contents);
    json_sites(json, "held_sites", heap->profile, &holding->behind);
    json_close_object(json);
    return true;
}

static bool write_holdings(const struct report *report, struct json *json)
{
    holding_list holdings = {0};
    bool ok = holdings_find(profile_heap(report->profile), why_style(report), why_type(report),
                            &holdings);
    json_open_array(json, "holders");
    for (size_t i = 0; ok && i < holdings.count && i < report_rows(report, USUAL_ROWS); i++)
        ok = write_holding(report, &holdings.items[i], json);
    json_close_array(json);
    holdings_free(&holdings);
    return ok || FAIL_NO_MEMORY(report->error);
}

static bool write_paths(const struct report *report, struct json *json)
{
    const struct heap *heap = profile_heap(report->profile);
    path_groups groups = {0};
    bool ok = why_find_paths(report, &groups);
    json_open_array(json, "paths");
    for (size_t i = 0; ok && i < groups.count && i < report_rows(report, USUAL_ROWS); i++) {
        struct retention_path path;
        ok =
            retention_path_to(heap, groups.items[i].object, &path) || FAIL_NO_MEMORY(report->error);
        if (!ok)
            break;
        json_open_object(json, NULL);
        json_site_bytes(json, report->profile, &groups.items[i].allocated);
        json_path(json, heap, why_style(report), &path);
        json_close_object(json);
    }
    json_close_array(json);
    ARRAY_FREE(&groups);
    return ok;
}

bool why_json(const struct report *report, struct json *json)
{
    if (!profile_heap(report->profile)) {
        json_null(json, "snapshot");
        return report->is_panel || why_require_snapshot(report);
    }
    if (!report->is_panel && !why_require_base(report))
        return false;
    json_snapshots(report, why_base(report), json);
    if (why_base(report) && !why_growth_json(report, json))
        return false;
    if (why_shows_paths(report))
        return write_paths(report, json);
    return why_type(report)->text && !report->is_panel ? write_holdings(report, json)
                                                       : write_overview(report, json);
}
