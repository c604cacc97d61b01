#include "names/grab.h"

SITE void helper(void)
{
    GRAB(9);
}

void use_net(void)
{
    helper();
    KEEP(0);
}
