#include "languages/ecl/handler/library.h"

struct ecl_library ecl;
