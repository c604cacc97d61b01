/* How to get the symbols of a stripped module, which differs between distributions. */
#ifndef ANALYSIS_MODEL_SYMBOL_ADVICE_H
#define ANALYSIS_MODEL_SYMBOL_ADVICE_H

#include "analysis/model/phrase.h"

/* The second half of a sentence. */
struct phrase symbol_advice(const char *module_path);

#endif
