/* Waits for the end of its input, with any C library and no collector. */
#include <stdio.h>

int main(void)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    puts("done");
}
