/* Follows each sampled object from its record to its death, for either allocator. Describing a
 * moment costs only as much as the rows that changed since the last one described.
 *
 * NULL or false means that memory ran out. */
#ifndef ANALYSIS_MEMORY_LIVE_FOLLOW_H
#define ANALYSIS_MEMORY_LIVE_FOLLOW_H

#include "analysis/load/loader.h"
#include "analysis/memory/live_part.h"

/* `part` may be NULL for that reason too. */
struct live_stretch *live_stretch_of(struct loader *loader, struct live_part *part,
                                     uint32_t process);
bool live_follow(struct loader *loader, struct live_part *part, struct live_stretch *stretch,
                 const struct loaded_sample *sample, bool is_carried);
/* Gives the object, or NULL if it was not followed. Release it when done with it. */
bool live_bury(struct live_part *part, uint64_t id, struct followed_object **object);
void live_release(struct live_part *part, struct followed_object *object);
/* Where events are kept, adds a buried object to the profile's lifetimes. */
bool live_keep_lifetime(struct loader *loader, const struct live_part *part,
                        const struct followed_object *object, uint64_t freed_ns);
/* `sign` is 1 for a birth and -1 for a death. */
void live_amount_change(struct live_amount *amount, const struct followed_object *object, int sign);

/* Makes the present the moment that describes the process. */
void live_describe(struct live_stretch *stretch, uint64_t number, uint64_t time_ns, double scale);
bool live_note_in_history(struct live_stretch *stretch, uint64_t time_ns, double scale);

bool live_end_file(struct loader *loader, struct live_part *part, enum measure_kind kind);
bool live_finish(const struct profile *profile, struct live_part *part);
void live_part_free(void *argument);

#endif
