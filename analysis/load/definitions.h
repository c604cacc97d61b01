/* Loads the records that samples refer to. Each has the next id of its kind, and refers only to
 * earlier ones. A malformed one may be added with zeros, since loading stops right after it. */
#ifndef ANALYSIS_LOAD_DEFINITIONS_H
#define ANALYSIS_LOAD_DEFINITIONS_H

#include "analysis/load/loader.h"

/* False when memory ran out. */
bool load_definition(struct loader *loader, struct record *record);

#endif
