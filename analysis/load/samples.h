/* Loads samples, and gives them their weights: the file holds only what was observed. */
#ifndef ANALYSIS_LOAD_SAMPLES_H
#define ANALYSIS_LOAD_SAMPLES_H

#include "analysis/load/loader.h"

/* Reads a context at `index` and a stack after it. */
struct loaded_sample loaded_sample(struct loader *loader, struct record *record, uint32_t index);
/* By --focus and --ignore, for the stack at `index`. */
bool stack_is_selected(const struct loader *loader, struct record *record, uint32_t index);
bool load_sample(struct loader *loader, struct record *record);
/* Reads a context, a stack, a size and an interval from `index` on, and adds them to the measure.
 * What was carried over from an earlier file has a live measure, and is only read. */
bool load_sampled_bytes(struct loader *loader, struct record *record, uint32_t index,
                        enum measure_kind kind, struct loaded_sample *sample);
/* The probability that an object is sampled. One that was stands for the inverse. */
double sampling_chance(uint64_t size_bytes, uint64_t interval_bytes);
/* A pause holds up the whole process, so only the process and the time decide. */
bool collection_is_selected(const struct loader *loader, const struct loaded_sample *collection);

#endif
