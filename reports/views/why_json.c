#include "reports/views/why_json.h"

#include "reports/views/why_query.h"
#include "reports/views/why_words.h"

enum {
    USUAL_ROWS = 20,
    MAX_SITES = 5,
};

static void write_snapshot(const struct profile *profile, struct json *json)
{
    static const char *const causes[SNAPSHOT_CAUSES] = {"growth", "request", "exit"};
    const struct heap *heap = profile_heap(profile);
    json_open_object(json, "snapshot");
    json_uint(json, "pid", profile->processes.items[heap->process].pid);
    json_seconds(json, "seconds", heap->time_ns);
    json_uint(json, "collection", heap->collection);
    json_text(json, "cause", causes[heap->cause]);
    json_uint(json, "objects", heap_object_count(heap));
    json_uint(json, "marked_bytes", heap->marked_bytes);
    json_uint(json, "reached_bytes", heap->reached_bytes);
    json_number(json, "reached_share", reached_share(heap));
    json_close_object(json);
    json_uint(json, "snapshots", profile_snapshot_count(profile));
    json_uint(json, "peak_marked_bytes", profile_peak_snapshot_bytes(profile));
}

static void write_hop(const struct report *report, const struct hop *hop, struct json *json)
{
    const struct profile *profile = report->profile;
    json_open_object(json, NULL);
    json_text(json, "text", hop_phrase(hop).text);
    json_uint(json, "objects", hop->objects);
    json_uint(json, "bytes", hop->bytes);
    json_uint(json, "interior_pointers", hop->interior_pointers);
    json_bool(json, "stack_word", hop->is_from_stack);
    if (hop->stack)
        json_text(json, "site",
                  site_phrase(profile, stack_site(profile, why_style(report), hop->stack)).text);
    else
        json_null(json, "site");
    json_close_object(json);
}

static void write_path(const struct report *report, const struct retention_path *path,
                       struct json *json)
{
    static const char *const kinds[ROOT_KINDS] = {"global", "variable", "range",    "uncollectable",
                                                  "marked", "stack",    "collector"};
    json_open_object(json, "root");
    json_text(json, "text", root_phrase(path->root).text);
    json_text(json, "kind", kinds[path->root->kind]);
    json_text(json, "name", path->root->name);
    json_text(json, "module", path->root->module);
    json_close_object(json);
    json_open_array(json, "hops");
    for (size_t i = 0; i < path->hop_count; i++)
        write_hop(report, &path->hops[i], json);
    json_close_array(json);
}

static void write_site(const struct profile *profile, const struct site_bytes *site,
                       struct json *json)
{
    json_text(json, "site", site_phrase(profile, site->site).text);
    json_text(json, "function", function_name(profile, site->site.leaf->function));
    json_whole(json, "bytes", site->bytes);
    json_uint(json, "samples", site->samples);
}

static bool write_retainers(const struct report *report, const char *key, const retainer_list *list,
                            struct json *json)
{
    const struct heap *heap = profile_heap(report->profile);
    json_open_array(json, key);
    ARRAY_EACH(retainer, list) {
        struct retention_path path;
        if (!retention_path_to(heap, retainer->node, &path))
            return FAIL_NO_MEMORY(report->error);
        json_open_object(json, NULL);
        json_text(json, "text", retainer_phrase(heap, retainer, &path).text);
        if (path.hop_count)
            json_uint(json, "address", heap_object_address(heap, retainer->node));
        json_uint(json, "retained_bytes", retainer->bytes);
        json_uint(json, "retained_objects", retainer->objects);
        json_bool(json, "shared", retainer->is_shared);
        write_path(report, &path, json);
        json_open_array(json, "sites");
        for (size_t i = 0; i < retainer->sites.count && i < MAX_SITES; i++) {
            json_open_object(json, NULL);
            write_site(report->profile, &retainer->sites.items[i], json);
            json_close_object(json);
        }
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
    return true;
}

static bool write_overview(const struct report *report, struct json *json)
{
    struct retainers retainers;
    bool ok = (retainers_find(report->profile, why_style(report), report_rows(report, USUAL_ROWS),
                              &retainers) ||
               FAIL_NO_MEMORY(report->error)) &&
              write_retainers(report, "holders", &retainers.holders, json) &&
              write_retainers(report, "dominators", &retainers.dominators, json);
    json_uint(json, "other_root_bytes", retainers.other_root_bytes);
    json_uint(json, "other_shared_bytes", retainers.other_shared_bytes);
    retainers_free(&retainers);
    return ok;
}

static bool write_paths(const struct report *report, struct json *json)
{
    path_groups groups = {0};
    bool ok = why_find_paths(report, &groups);
    json_open_array(json, "paths");
    for (size_t i = 0; ok && i < groups.count && i < report_rows(report, USUAL_ROWS); i++) {
        struct retention_path path;
        ok = retention_path_to(profile_heap(report->profile), groups.items[i].object, &path) ||
             FAIL_NO_MEMORY(report->error);
        if (!ok)
            break;
        json_open_object(json, NULL);
        write_site(report->profile, &groups.items[i].allocated, json);
        write_path(report, &path, json);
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
    write_snapshot(report->profile, json);
    return why_shows_paths(report) ? write_paths(report, json) : write_overview(report, json);
}
