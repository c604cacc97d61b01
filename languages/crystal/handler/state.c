#include "languages/crystal/handler/state.h"

struct crystal crystal;
