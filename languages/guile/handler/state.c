#include "languages/guile/handler/state.h"

struct guile guile;
