/* Fills in the collector's warnings, which a profile holds as a format and an argument. */
#ifndef REPORTS_COMMON_GC_WARNING_H
#define REPORTS_COMMON_GC_WARNING_H

#include "analysis/memory/gc.h"
#include "analysis/model/phrase.h"

/* The sentence, with the largest argument filled in. */
struct phrase gc_warning_phrase(const struct gc_warning *warning);

#endif
