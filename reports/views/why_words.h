/* Roots, objects and sites in words. */
#ifndef REPORTS_VIEWS_WHY_WORDS_H
#define REPORTS_VIEWS_WHY_WORDS_H

#include "analysis/heap/paths.h"
#include "analysis/heap/retainers.h"
#include "analysis/model/phrase.h"

struct phrase root_phrase(const struct heap_root *root);
/* A root, or an object by its size and the root that `path` starts at. The value of a root that
 * others share goes by that root's name. */
struct phrase retainer_phrase(const struct heap *heap, const struct retainer *retainer,
                              const struct retention_path *path);
struct phrase site_phrase(const struct profile *profile, struct site site);
struct phrase hop_phrase(const struct hop *hop);
/* Why the hop may be false retention; empty when there is no reason. */
struct phrase hop_doubt(const struct hop *hop);

#endif
