/* Says in plain words why a profile's figures may be less than they seem. */
#ifndef ANALYSIS_DOUBTS_H
#define ANALYSIS_DOUBTS_H

#include "analysis/model/profile.h"

enum doubt_scope {
    ALL_DOUBTS,
    DOUBTS_OF_TIME,
    DOUBTS_OF_MEMORY
};

/* Adds a warning for everything that makes the figures less than they seem. Call it once. */
bool profile_add_doubts(struct profile *profile, enum doubt_scope scope);

#endif
