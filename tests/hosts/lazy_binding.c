/* Does nothing but call a cheap function of libc. */
#include "host.h"

SITE void call_library(void)
{
    for (double start = thread_seconds(); thread_seconds() - start < 0.3;)
        for (int i = 0; i < 1000; i++)
            KEEP(a64l("1"));
}

int main(void)
{
    call_library();
    KEEP(0);
}
