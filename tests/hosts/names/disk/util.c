#include "names/grab.h"

SITE void helper(void)
{
    GRAB(10);
}

void use_disk(void)
{
    helper();
    KEEP(0);
}
