/* Needs nothing but C, so that it builds for any C library. */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    printf("PATH is %s\n", getenv("PATH") ? "set" : "not set");
    return 3;
}
