/* The features that take part in loading. Adding one means a new row here. */
#ifndef ANALYSIS_PARTS_H
#define ANALYSIS_PARTS_H

#include "analysis/load/loader.h"

extern const struct part_loader *const part_loaders[PART_COUNT];

#endif
