/* Roots, objects, paths and sites in words. */
#ifndef REPORTS_VIEWS_WHY_WORDS_H
#define REPORTS_VIEWS_WHY_WORDS_H

#include "analysis/heap/paths.h"
#include "analysis/heap/retainers.h"
#include "analysis/model/phrase.h"

/* A NULL root stands for the objects that none reaches. */
struct phrase root_phrase(const struct heap *heap, const struct heap_root *root);
/* A root, or an object by its type and the root that `path` starts at. The value of a root that
 * others share goes by that root's name. */
struct phrase retainer_phrase(const struct heap *heap, const struct retainer *retainer,
                              const struct retention_path *path);
struct phrase site_phrase(const struct profile *profile, struct site site);
/* Its name, and whether that is a guess. */
struct phrase type_phrase(const struct object_type *type);
/* The largest of its types: "800 <receipt> (26 kB), 800 pair (13 kB)". */
struct phrase contents_phrase(const struct heap *heap, const struct contents *contents);
struct phrase hop_phrase(const struct heap *heap, const struct hop *hop);
/* Why the hop may be false retention; empty when there is no reason. */
struct phrase hop_doubt(const struct hop *hop);
/* On one line: "cache → hash-table → pair → <receipt>". */
struct phrase path_phrase(const struct heap *heap, const struct retention_path *path);
bool path_is_doubtful(const struct retention_path *path);

#endif
