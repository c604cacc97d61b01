/* Objects that have no type are told apart by size. */
#ifndef ANALYSIS_MODEL_SIZE_CLASSES_H
#define ANALYSIS_MODEL_SIZE_CLASSES_H

#include "base/units.h"

/* Above 0. Small sizes are the collector's own; large ones go in steps of 1, 2 and 5. */
uint32_t size_class_of(uint64_t size_bytes);
/* "48 B" or "20-50 kB". */
struct short_text size_class_name(uint32_t size_class);

#endif
