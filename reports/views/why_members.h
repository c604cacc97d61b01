/* JSON members that several parts of the heap's views share. */
#ifndef REPORTS_VIEWS_WHY_MEMBERS_H
#define REPORTS_VIEWS_WHY_MEMBERS_H

#include "analysis/heap/contents.h"
#include "analysis/heap/paths.h"
#include "reports/common/report.h"

/* "root", which is null for what none reaches. */
void json_root(struct json *json, const struct heap *heap, const struct heap_root *root);
/* "root", "hops" and "path". */
void json_path(struct json *json, const struct heap *heap, struct frame_style style,
               const struct retention_path *path);
/* "site", "function", "file" and "line", which are null for a NULL leaf. */
void json_allocating_site(struct json *json, const struct profile *profile, struct site site);
/* Those, "bytes" and "samples". */
void json_site_bytes(struct json *json, const struct profile *profile,
                     const struct site_bytes *site);
/* A list of the largest few. */
void json_sites(struct json *json, const char *key, const struct profile *profile,
                const struct contents *contents);
/* "types" and "sites", the largest few of each. */
void json_contents(struct json *json, const struct heap *heap, const struct contents *contents);

#endif
